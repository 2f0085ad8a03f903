# settings → measure → data/raw → tidy → findings and exhibits → report

import sys
from pathlib import Path

from snakemake.utils import min_version

from drivelab.pipeline import benches, hooks, receipts

min_version("9.27")

settings = hooks.prepare(workflow.configfiles, config, is_main=workflow.is_main_process)
DRIVES = [drive.name for drive in settings.drives]
RECEIPTS = expand("results/receipts/{drive}.json", drive=DRIVES)
LIBRARY = hooks.library_digest()
PYTHON = sys.executable


include: "workflow/rules/measure.smk"
include: "workflow/rules/tidy.smk"
include: "workflow/rules/analyse.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        RECEIPTS,
        rules.findings.output,
        rules.exhibits.output,
        "results/report.html",
        "results/report.pdf",
    message:
        "Done"


onstart:
    hooks.on_start(settings, is_local=not workflow.non_local_exec)


onsuccess:
    hooks.on_success(settings)
