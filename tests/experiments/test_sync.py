import gzip
import json

import pytest

from drivelab.analysis.metrics import IOPS
from drivelab.experiments.sync.findings import SYNC_P99, findings
from drivelab.values.units import MIB, TB
from rig import exhibits_of, plan_of, study_of


def test_the_review_follows_etcd_and_ceph():
    etcd, ceph = (each.steps[-1] for each in plan_of("sync", "review", TB).conditions)
    assert (etcd.block_bytes, etcd.buffered, etcd.sync_each) == (2300, True, True)
    assert etcd.most_bytes == pytest.approx(22 * MIB, abs=2300)
    assert [step.workers for step in ceph.steps] == [1, 2, 4, 8, 16]
    shapes = {(s.block_bytes, s.depth, s.buffered, s.sync_each, s.seconds) for s in ceph.steps}
    assert shapes == {(4096, 1, False, True, 20)}


def test_without_a_filesystem_cephs_test_still_runs():
    plan = plan_of("sync", "quick", TB, facts={"cannot": {"filesystem": "No mkfs."}})
    assert [each.name for each in plan.conditions] == ["ceph"]
    assert "etcd's test is left out. No mkfs." in plan.departures


def test_the_percentile_is_that_of_fios_syncs(tmp_path):
    study = study_of(tmp_path, scale="smoke", experiments=["sync"])
    (report,) = tmp_path.glob("data/raw/*/*/sync/etcd/etcd.json.gz")
    syncs = json.loads(gzip.decompress(report.read_bytes()))["jobs"][0]["sync"]["lat_ns"]
    found = findings(study.results()[0])
    p99 = found.of(SYNC_P99)
    assert p99.estimate.value == pytest.approx(syncs["percentile"]["99.000000"] / 1e6)
    assert p99.estimate.n == pytest.approx(syncs["N"], abs=1)
    assert "buffered-io" not in p99.flags
    assert found.of(IOPS, condition="ceph, 2 workers").value > 0
    drawn = exhibits_of(study, "sync", tmp_path)
    assert all(drawn[name].views for name in ("sync-etcd", "sync-workers"))
