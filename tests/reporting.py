"""From a study to the report's sources in one process, as the rules do it."""

import contextlib
import os
import re
from pathlib import Path

from drivelab.analysis.changes import check_limits, compare_runs
from drivelab.analysis.gallery import with_exhibits
from drivelab.charts.style import use_style
from drivelab.experiments import catalogue
from drivelab.experiments.analyses import analyse
from drivelab.report.assembly import assemble
from drivelab.report.background import BACKGROUND
from drivelab.report.change_exhibits import exhibits_of_changes
from drivelab.report.chapters import INCLUDE
from drivelab.report.overview import draw_overview
from drivelab.report.rendering import render
from drivelab.results.conclusions import Conclusions, faults_in
from drivelab.results.settings import STYLE_FILE


class Report:
    def __init__(self, study, home):
        self.study, self.home = study, home
        self.exhibits, self.sources = home / "results/exhibits", home / "results/work/report"
        before = Path.cwd()
        try:
            os.chdir(home)
            use_style(home / STYLE_FILE)
            found = [with_exhibits(Conclusions(), study, BACKGROUND, self.exhibits)]
            found += [analyse(study, name, self.exhibits) for name in catalogue()]
            found += [Conclusions(limits=check_limits(study, found))]
            if study.settings.is_comparison:
                rows = compare_runs(study, found)
                own = exhibits_of_changes(study, rows)
                found += [with_exhibits(Conclusions(changes=rows), study, own, self.exhibits)]
            draw_overview(study, found, self.exhibits)
        finally:
            os.chdir(before)
            use_style(home / "none")
        assert faults_in(study, found) == []
        self.conclusions = found
        self.assemble()

    def assemble(self):
        with contextlib.chdir(self.home):
            assemble(self.study, self.conclusions, self.exhibits, self.sources)

    def piece(self, name):
        """As it reads: with what it includes, and without Markdown's escapes."""
        text = (self.sources / name).read_text()
        text = text.replace(
            "{{< include chapters.qmd >}}", (self.sources / "chapters.qmd").read_text()
        )
        text = INCLUDE.sub(lambda m: (self.sources / f"generated/{m[1]}.qmd").read_text(), text)
        return re.sub(r"\\(.)", r"\1", text).replace("&#8288;", "").replace("\xa0", " ")

    @property
    def text(self):
        return self.piece("report.qmd")

    @property
    def first_page(self):
        return self.piece("generated/summary.qmd")

    @property
    def terminal(self):
        return (self.sources / "headlines.txt").read_text()

    def render(self, suffix):
        target = self.home / f"results/report.{suffix}"
        with contextlib.chdir(self.home):
            render(self.sources, self.exhibits, target)
        return target
