"""Against truths that we did not write: QEMU's throttle, the kernel's, and bare fio."""

import pytest

from capped_volume import Caps, bare_fio, capped_volume, shares_of_caps, speed_on, tolerance
from rig import findings_table, study_of

pytestmark = [pytest.mark.capped, pytest.mark.slow]
# Low, so that even a busy machine reaches them.
BUCKET = Caps(mb_s=50, iops=500, bucket_s=1.25)


@pytest.mark.parametrize("caps", [BUCKET, Caps(mb_s=70, iops=600, by_kernel=True)])
def test_every_row_of_speed_is_the_cap(caps):
    with capped_volume(caps) as volume:
        found, card, _ = speed_on(volume)
        assert bare_fio(volume, "RND4K Q32T1 read", 2) == pytest.approx(caps.iops, rel=0.05)
    # benchmarks/capped.py holds an idle machine to the tolerance itself.
    for row, share in shares_of_caps(found, caps).items():
        assert share == pytest.approx(1, abs=2 * tolerance(row)), row
    assert found["cap", "iops"]["value"] == pytest.approx(caps.iops, rel=0.05)
    assert card["cautions"][0].startswith("The volume is capped at about")


def test_whole_files_give_no_rate_above_the_cap(tmp_path):
    experiments = {
        "rated": {"span": "64MiB", "rounds": 2, "lead_in": 1},
        "copy": {"size": "192MiB", "rounds": 1},  # as `quick` would fit it: three times the bucket
        "road": {"largest": "8MB", "repeats": 3},
    }
    with capped_volume(BUCKET) as volume:
        drives = [{"name": "vps", "folder": str(volume)}]
        study = study_of(tmp_path, drives=drives, experiments=experiments)
    found = findings_table(study).query("experiment != 'rated' and condition != 'source'")
    speeds = found[found["unit"] == "MB/s"].set_index(["condition", "metric"])["value"]
    assert {("read", "rate"), ("write", "rate"), ("copy", "throughput")} <= set(speeds.index)
    assert speeds.between(0.5 * BUCKET.mb_s, 1.05 * BUCKET.mb_s).all(), speeds
    assert not found["flags"].str.contains("cache-suspected").any()
