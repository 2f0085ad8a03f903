import gzip
from collections import Counter
from pathlib import Path

import pytest

from drivelab.drives.linux.inventory import inspect_device
from drivelab.experiments.apps.plan import SHIPPED
from drivelab.measure.this_machine import ThisMachine
from drivelab.plans.replay import replay_of, requests_of
from drivelab.system import shipped
from drivelab.system.errors import DrivelabError
from drivelab.values.units import GIB, KIB, MB, MIB, TB
from loop_devices import Loops
from rig import exhibits_of, plan_of, study_of, values


def iolog(path, *lines):
    path.write_text("\n".join(["fio version 2 iolog", *lines, ""]))
    return str(path)


def fitted(source, room_bytes=GIB, limit_bytes=GIB):
    return replay_of(
        source, name="a", room_bytes=room_bytes, sector_bytes=512, limit_bytes=limit_bytes
    )


def recorded(name):
    """Requests and bytes, counted apart from the library's reader."""
    totals = Counter()
    for line in gzip.decompress((shipped.TRACES / f"{name}.iolog.gz").read_bytes()).splitlines():
        match line.decode().split():
            case [_, _, "read" | "write" as action, _, size]:
                totals.update({action: 1, f"{action} bytes": int(size)})
    return totals


def kernel_totals(device):
    stat = [int(n) for n in Path("/sys/block", device.name, "stat").read_text().split()]
    # The kernel counts each flush as an empty write too.
    counts = {"read": stat[0], "write": stat[4] - stat[15]}
    return Counter(counts | {"read bytes": stat[2] * 512, "write bytes": stat[6] * 512})


@pytest.mark.root
def test_each_replay_moves_exactly_its_trace_by_the_devices_counters(tmp_path, monkeypatch):
    counted, run_fio = [], ThisMachine.run_fio

    def counting(machine, arguments, *others):
        before = kernel_totals(device)
        ran = run_fio(machine, arguments, *others)
        if arguments[-1].endswith("replay.fio"):
            counted.append(kernel_totals(device) - before)
        return ran

    monkeypatch.setattr(ThisMachine, "run_fio", counting)
    own = iolog(tmp_path / "own.log", "a read 512 1024", "b write 0 8192", "b write 8192 512")
    whole = {"traces": [*SHIPPED, own], "span": "256MiB", "trace_limit": "1GiB"}
    with Loops(tmp_path) as loops:
        device = loops.new(256 * MIB)
        drive = {"name": "a", "device": str(device), "destroy": inspect_device(device).identity}
        study = study_of(
            tmp_path, scale="smoke", confirm="smoke", drives=[drive], experiments={"apps": whole}
        )
    of_own = {"read": 1, "read bytes": 1024, "write": 2, "write bytes": 8704}
    assert counted == [*map(recorded, SHIPPED), of_own]
    for name, totals in zip(SHIPPED, counted, strict=False):
        seconds = study.results()[0].measurements(trace=name)["seconds"].max()
        speed = (totals["read bytes"] + totals["write bytes"]) / seconds / MB
        assert values(study.results()[0])[name, "throughput"] == pytest.approx(speed, rel=0.01)


def test_our_traces_are_small_and_whole_at_quick():
    assert sum(path.stat().st_size for path in shipped.TRACES.iterdir()) < 2 * MB
    assert plan_of("apps", "quick", TB).departures == []


def test_a_users_trace_touches_no_file_that_it_names_and_renders_without_it(tmp_path):
    victim, absent = tmp_path / "precious file", tmp_path / "absent"
    victim.write_bytes(b"keep")
    lines = [f"{p} {a}" for p in (victim, absent) for a in ("add", "open", "write 0 4096", "close")]
    trace = iolog(tmp_path / "mine.log", *lines, f"{victim} read 0 4096")
    # At the smoke size, a fast disk ends the replay too soon to have a speed.
    apps = {"traces": [trace, "database"], "trace_limit": "64MiB"}
    given = {"scale": "smoke", "experiments": {"apps": apps}}
    study_of(tmp_path, **given)
    assert (victim.read_bytes(), absent.exists()) == (b"keep", False)
    (script,) = tmp_path.glob("data/raw/*/*/apps/replays/trace-1.1.iolog.gz")
    _, *replayed = gzip.decompress(script.read_bytes()).decode().splitlines()
    assert {line.split()[0] for line in replayed} == {"span"}
    Path(trace).unlink()
    study = study_of(tmp_path, **given)
    assert values(study.results()[0])["mine.log", "latency"] > 0
    assert all(each.views for each in exhibits_of(study, "apps", tmp_path).values())


def test_packing_keeps_neighbours_together_and_files_apart(tmp_path):
    far = 5 * TB // MIB * MIB
    lines = [
        f"a read {far - 4096} 8192",
        f"a read {far + 4096} 4096",
        "a sync 0 0",
        "b write 0 100",
    ]
    step, changes = fitted(iolog(tmp_path / "t", *lines, "b trim 0 4096"))
    expected = [f"read {MIB - 4096} 8192", f"read {MIB + 4096} 4096", "sync 0 0"]
    assert requests_of(step) == [*expected, f"write {2 * MIB} 512"]
    assert step.span_bytes == 3 * MIB
    assert all(word in " ".join(changes) for word in ("1 TRIM", "rounded up", "checksum"))


def test_a_trace_keeps_within_its_span_and_limit(tmp_path):
    lines = [f"a write {n * 700 * KIB} {768 * KIB}" for n in range(40)]
    step, changes = fitted(iolog(tmp_path / "t", *lines), 2 * MIB, 15 * MIB)
    ends = [sum(map(int, line.split()[1:])) for line in requests_of(step)]
    assert (len(ends), max(ends), step.written_bytes) == (20, 2 * MIB, 15 * MIB)
    assert all(word in " ".join(changes) for word in ("20 of its 40", "folded"))


def test_a_trace_that_is_missing_too_wide_or_changed_is_refused(tmp_path):
    with pytest.raises(DrivelabError, match=r"no trace instal\. .* build, database and install"):
        fitted("instal")
    with pytest.raises(DrivelabError, match="Raise `span`"):
        fitted(iolog(tmp_path / "t", f"a write 0 {2 * MIB}"), MIB)
    step, _ = fitted(iolog(tmp_path / "t", "a read 0 4096"))
    iolog(tmp_path / "t", "a write 0 4096")
    with pytest.raises(DrivelabError, match="has changed since"):
        requests_of(step)
