import sys

import pytest

from drivelab.system import tools
from drivelab.system.errors import DrivelabError
from drivelab.system.tools import find_tool, run_tool


def test_runs_in_the_c_locale_with_input(monkeypatch):
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    assert run_tool("sh", "-c", "echo $LC_ALL; cat", stdin=b"key") == "C\nkey"


def test_finds_programs_in_sbin(monkeypatch, tmp_path):
    (tmp_path / "only-in-sbin").symlink_to(sys.executable)
    assert find_tool("only-in-sbin") is None
    monkeypatch.setattr(tools, "_SBIN", (str(tmp_path),))
    assert find_tool("only-in-sbin") == str(tmp_path / "only-in-sbin")


def test_a_missing_program_is_named():
    with pytest.raises(DrivelabError, match="`no-such-tool` is not installed"):
        run_tool("no-such-tool")


def test_failure_quotes_the_program_but_no_secret():
    command = ("sh", "-c", "echo out; echo broken >&2; exit 4", "secret")
    with pytest.raises(DrivelabError, match=r"^`sh` failed with status 4: broken$"):
        run_tool(*command, stdin=b"secret")
    assert run_tool(*command, ok=(4,)) == "out\n"


def test_a_stuck_program_is_stopped():
    with pytest.raises(DrivelabError, match=r"did not finish within 0\.05 s"):
        run_tool("sleep", "30", timeout_s=0.05)
