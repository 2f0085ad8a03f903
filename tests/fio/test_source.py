import gzip

import pytest

from drivelab.fio.source import BLOCK_BYTES, read_head, read_text
from drivelab.importing.files import read_folder
from drivelab.pipeline.measuring import fingerprint
from drivelab.settings.model import ListedDrive, Settings

WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", *WIDE])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "text", ["t,MB/s\n1,2\n", "time;latency (µs)\n1;1\xa0200\n2;–\n", "[é]\nbs=4k\n"]
)
def test_text_is_the_same_however_it_was_saved(write, text, line_end, encoding):
    data = text.replace("\n", line_end).encode(encoding)
    assert (
        read_text(write("plain", data), [])
        == read_text(write("gz", gzip.compress(data)), [])
        == text
    )


@pytest.mark.parametrize(
    "text",
    ["", "\x1b[1mµs\x1b[0m\n", "1,2,0\n" + "\0" * 99, "x" * BLOCK_BYTES + "固态硬盘"],
    ids=len,
)
def test_unusual_utf8_is_kept(write, text):
    assert read_text(write("text", text), []) == text


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_head_and_the_encoding_come_from_more_than_the_first_page(write, pack):
    text = "".join(f"{n},{n * n}\n" for n in range(4000)) + "4000,1\xa0200\n\n\n"
    assert read_head(write("long", pack(text.encode("cp1252")))) == text


def test_a_folder_is_not_advised_to_use_a_commands_options(write, tmp_path):
    write("a.log", "1000, 5, 0, 0\n2000, 6, 0, 0\n")
    write("a_lat.log", "1000, 5, 0, 0\n2000, 6, 0, 0\n")
    write("b.csv", "time,speed\n1,5\n2,6\n")
    notes = " ".join(read_folder("old", tmp_path).notes)
    assert "--" not in notes
    for remedy in ("in its name", "keep the results beside it", "add one to the heading"):
        assert remedy in notes


@pytest.mark.parametrize("encoding", WIDE)
def test_half_a_character_at_the_end_of_a_cut_file_is_dropped(write, encoding):
    assert read_text(write("cut", "1,20\n2,30\n3".encode(encoding)[:-1]), []) == "1,20\n2,30\n"


def test_importing_the_working_folder_leaves_out_our_own_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    drive = ListedDrive(name="old", imported=tmp_path)
    settings = Settings(drives=[drive])

    def write_log(folder):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "a_bw.log").write_text("1000, 5, 0, 0\n2000, 6, 0, 0\n")

    write_log("mine/results")
    before = fingerprint(settings, drive)
    for ours in ("results/exhibits", "data/raw/this-disk", ".snakemake"):
        write_log(ours)
    assert list(map(str, read_folder("old", tmp_path).logs)) == ["mine/results/a_bw.log"]
    assert fingerprint(settings, drive) == before
    assert len(read_folder("old", tmp_path / "data/raw").logs) == 1
