"""A project made by `drivelab init`, with the manual's commands and the files that users open."""

import html
import re
import shutil
import subprocess

import yaml

from project import ROOT, Project

_CRYSTALDISKMARK = """CrystalDiskMark 8.0.4 x64 (C) 2007-2021 hiyohiyo

[Read]
  SEQ    1MiB (Q=  8, T= 1):  3145.728 MB/s [   3000.0 IOPS] <  2660.00 us>
  RND    4KiB (Q=  1, T= 1):    61.440 MB/s [  15000.0 IOPS] <    66.00 us>

[Write]
  SEQ    1MiB (Q=  8, T= 1):  2097.152 MB/s [   2000.0 IOPS] <  3990.00 us>
  RND    4KiB (Q=  1, T= 1):   163.840 MB/s [  40000.0 IOPS] <    24.00 us>
"""


class User(Project):
    def __init__(self, folder, **settings):
        super().__init__(folder)
        self.results = self.folder / "results"
        self.environment["HOME"] = str(folder)
        self.type("drivelab init .")
        self.configure(**settings)

    def configure(self, **settings):
        super().configure(**{"scale": "quick"} | settings)

    def shell(self, commands):
        """Stops at the first command that fails."""
        done = subprocess.run(
            ["bash", "-ec", commands],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert not re.search(r"Traceback|\wWarning", done.stdout), done.stdout
        return done

    def type(self, commands, status=0):
        done = self.shell(commands)
        assert done.returncode == status, done.stdout
        return done.stdout

    def block(self, page, words):
        """The one code block with these words, in the project's own copy of the manual."""
        blocks = re.findall(r"^```\w+\n(.*?)^```", (self.folder / page).read_text(), re.M | re.S)
        (found,) = (each for each in blocks if words in each)
        return found

    def command(self, page, words):
        """The one line of that block with these words, without its comment."""
        (line,) = (each for each in self.block(page, words).splitlines() if words in each)
        return line.partition(" #")[0]

    def settings(self, page, words):
        return yaml.safe_load(self.block(page, words))

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")

    def add_old_results(self):
        """Fills old-results/ with fio's results and a log, a DiskMark report and a table."""
        self.write("old-results/diskmark.txt", _CRYSTALDISKMARK)
        rows = "".join(f"{mb * 10**6},{2 * mb + mb % 3}\n" for mb in range(10, 210, 10))
        self.write("old-results/files.csv", f"size (bytes),read time (ms)\n{rows}")
        for path in (ROOT / "data/example/this-disk/quick/consistency/default").glob("random*.gz"):
            shutil.copy(path, self.folder / "old-results")

    def finding(self, query):
        (value,) = self.table("findings").query(query)["value"]
        return value

    def html_text(self):
        page = (self.results / "report.html").read_text()
        page = re.sub(r"<(script|style)\b.*?</\1>", "", page[page.index("<body") :], flags=re.S)
        return _plain(html.unescape(re.sub(r"<[^>]*>", " ", page)))

    def pdf_text(self, *options):
        command = ["pdftotext", *options, self.results / "report.pdf", "-"]
        return _plain(subprocess.run(command, capture_output=True, text=True, check=True).stdout)

    def report_source(self):
        """What Quarto would be given, for runs that stop at `--until assemble`."""
        text = "\n".join(path.read_text() for path in self.results.glob("work/report/**/*.qmd"))
        return _plain(re.sub(r"\\(.)", r"\1", html.unescape(text)))


def _plain(text):
    return " ".join(text.replace("\u2060", "").split())


def simulated(model, name="d", **more):
    return {"name": name, "simulated": model, **more}


def words_in(path):
    """An SVG's text, without its comments, which hold a formula's source."""
    texts = re.findall(r"<text\b.*?</text>", path.read_text(), re.S)
    return [re.sub(r"\s*<[^>]*>\s*", "", text) for text in texts]
