"""A working folder in which the real pipeline runs, as a user would run it."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import yaml

ROOT = Path(__file__).parents[1]
RECEIPT = "results/receipts/this-disk.json"


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


class Project:
    def __init__(self, folder, **settings):
        self.folder, self._tools = folder / "work", folder / "bin"
        (self.folder / "config").mkdir(parents=True)
        self.configure(**settings)
        # The real fio, behind a script that counts its launches.
        self._tools.mkdir()
        self._launches = folder / "launches"
        self._launches.touch()
        script = f'#!/bin/sh\necho "$@" >>"{self._launches}"\nexec "{shutil.which("fio")}" "$@"\n'
        (self._tools / "fio").write_text(script)
        (self._tools / "fio").chmod(0o755)
        self.environment = os.environ | {
            "PATH": f"{self._tools}:{os.environ['PATH']}",
            "DRIVELAB_LOCK": str(folder / "lock"),
        }

    def configure(self, **settings):
        text = yaml.safe_dump({"scale": "smoke", **settings}, allow_unicode=True)
        (self.folder / "config" / "config.yaml").write_text(text, encoding="utf-8")

    def start(self, *options):
        return subprocess.Popen(
            [sys.executable, "-m", "drivelab", "run", *map(str, options)],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *options, status=0):
        process = self.start(*options)
        output, _ = process.communicate()
        assert process.returncode == status, output
        assert "Traceback" not in output, output
        return output

    def fio_launches(self):
        return len(self._launches.read_text().splitlines())

    def running_fio(self):
        """Those of this project only, found by the folder in which they work."""
        found = psutil.process_iter(["name", "cwd"])
        own = str(self.folder.parent)
        return [p for p in found if p.info["name"] == "fio" and own in (p.info["cwd"] or "")]

    def raw(self):
        """A digest of every stored file."""
        home = self.folder / "data" / "raw"
        return {
            str(path.relative_to(home)): hashlib.sha256(path.read_bytes()).hexdigest()
            for path in home.rglob("*")
            if path.is_file() and ".partial" not in str(path)
        }

    def manifests(self, pattern="*/*/*/[!.]*"):
        paths = sorted((self.folder / "data" / "raw").glob(f"{pattern}/manifest.json"))
        return [json.loads(path.read_text()) for path in paths]

    def table(self, name):
        return pd.read_csv(self.folder / "results" / f"{name}.csv")
