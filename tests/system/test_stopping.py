"""A stop takes effect wherever its signal lands. Each case has a process of its own."""

import subprocess
import sys
import textwrap

import pytest

SCRIPT = """
import os, signal, subprocess, time
from contextlib import suppress
from pathlib import Path
import psutil
from drivelab.fio.run import run_fio
from drivelab.system.stopping import *
from drivelab.system.tools import run_tool

def stop(*_):
    signal.raise_signal(signal.SIGTERM)

def long_fio():
    job = "--name=a --thread --ioengine=null --size=1m --rate_iops=10 --time_based --runtime=20"
    run_fio(job.split(), Path.cwd())

end_with_pipeline()
try:
{}
    print("went on")
except KeyboardInterrupt:
    print("stopped, leaving", psutil.Process().children())
"""
STOPPED = ["stopped, leaving []"]


def outcome(body, folder):
    script = SCRIPT.format(textwrap.indent(textwrap.dedent(body), "    "))
    ran = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True)
    assert (ran.stderr, ran.returncode) == ("", 0)
    return ran.stdout.splitlines()


@pytest.mark.parametrize("hook", ["before", "after_in_parent"])
def test_in_a_fork_hook_as_fio_starts(tmp_path, hook):
    assert outcome(f"os.register_at_fork({hook}=stop); long_fio()", tmp_path) == STOPPED


def test_in_code_that_a_library_generates(tmp_path):
    assert outcome("exec('stop()')", tmp_path) == STOPPED


def test_in_a_finaliser(tmp_path):
    assert outcome("type('A', (), {'__del__': stop})(); time.sleep(20)", tmp_path) == STOPPED


@pytest.mark.parametrize("start", ["long_fio()", "run_tool('sleep', '20')"])
def test_just_after_a_program_has_started(tmp_path, start):
    body = f"""
        begin = subprocess.Popen.__init__
        subprocess.Popen.__init__ = lambda *a, **k: stop(begin(*a, **k))
        {start}
    """
    assert outcome(body, tmp_path) == STOPPED


def test_where_it_is_caught(tmp_path):
    body = """
        with suppress(BaseException):
            stop()
        stop_if_asked()
    """
    assert outcome(body, tmp_path) == STOPPED


def test_during_a_clean_up(tmp_path):
    body = """
        with postponed():
            stop()
            print(run_tool("echo", "clean"), end="")
    """
    assert outcome(body, tmp_path) == ["clean", *STOPPED]


def test_further_signals_spare_the_clean_up_and_its_programs(tmp_path):
    body = """
        try:
            stop()
        finally:
            stop()
            print(run_tool("sh", "-c", "kill -TERM $$; sleep 0.6; echo clean"), end="")
    """
    assert outcome(body, tmp_path) == ["clean", *STOPPED]
