"""However a file is damaged, the readers parse it or refuse it cleanly."""

import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drivelab.fio.logs.series import Log
from drivelab.fio.results.model import JobResults
from drivelab.importing.recognise import read_any
from drivelab.system.errors import DrivelabError

PIECES = [b"", b"\n", b",", b";", b"-", b"0", b"9" * 11, b"9" * 30, b"e99", b"nan", b"\0", b"\xff"]
PIECES += [b'"', b"{", b"[", b"}", b" ", b".", b"%=", b"null", b"\r"]
EDITS = st.lists(
    st.tuples(st.integers(0, 9999), st.integers(0, 12), st.sampled_from(PIECES)), max_size=4
)


@pytest.fixture(scope="module")
def originals(made):
    normal = (made / "normal.out").read_bytes()
    return {
        "json": (made / "terse3.out").read_bytes(),
        "terse": (made / "trim5.out").read_bytes(),
        "human": normal[normal.rindex(b"}") + 1 :],
        "a_iops.log": (made / "shared_iops.log").read_bytes(),
        "b_lat.log": (made / "epoch_lat.1.log").read_bytes(),
        "c_bw.log": (made / "each-issue_bw.1.log").read_bytes()[:600],
        "d_clat.log.gz": gzip.compress((made / "each_clat.1.log").read_bytes()[:600], mtime=0),
        "speeds": b"time (s);write MB/s;IOPS\n1;1,5;7\n2;2,5;8\n3;1.000,5;9\n",
        "e_clat_hist.1.log": (made / "coarse_clat_hist.1.log").read_bytes(),
        "progress": b"t (s),bytes,MB/s\n1,9000000,9\n2,14000000,5\n3,18000000,4\n4,20000000,2\n",
        "diskmark": b"[Read]\nRND 4KiB (Q= 1, T= 1): 40.960 MB/s [ 10000.0 IOPS] < 99.50 us>\n",
        "yabs": b"Block Size | 4k (IOPS) | 1m (IOPS)\nRead | 4.00 MB/s (1.0k) | 1.02 GB/s (1.0k)\n",
        "yabs-json": b'{"bs":"4k","speed_r":400,"iops_r":100,"speed_w":800,"iops_w":200}',
        "sizes": b"size,time\n2000,0.5\n4000,0.75\n",
    }


@settings(max_examples=300)
@given(choice=st.integers(0, 13), edits=EDITS, kept=st.just(9999) | st.integers(0, 9999))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_damaged_files_are_read_or_refused(originals, made, choice, edits, kept):
    name, data = list(originals.items())[choice]
    for place, length, piece in edits:
        at = place % (len(data) + 1)
        data = data[:at] + piece + data[at + length :]
    path = made / f"damaged-{name}"
    path.write_bytes(data[: len(data) * kept // 9999])
    try:
        content = read_any(path)
    except DrivelabError as error:
        content = error
    if isinstance(content, DrivelabError):
        assert str(content).startswith(str(path))
    elif isinstance(content, JobResults):
        assert content.jobs
    elif isinstance(content, Log):
        for series in content.series:
            assert len(series.time_s) == len(series.values) > 0
            assert (np.diff(series.time_s) > 0).all()
            assert (np.isfinite(series.values) & (series.values >= 0)).all()
    else:
        assert len(content.size_bytes) == len(content.time_s) == len(content.direction)
