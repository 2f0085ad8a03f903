# settings → measure → data/raw → tidy → analyse → collect → assemble → render

import sys
from pathlib import Path

from snakemake.utils import min_version

from drivelab.system import shipped
from drivelab.experiments import catalogue
from drivelab.pipeline import dependencies, hooks, measuring
from drivelab.pipeline.outputs import by_name

min_version("9.27")

# Snakemake documents no way to learn `configfiles`, `is_main_process`, `non_local_exec` or `dag`,
# so pyproject.toml allows only the release that is tested.
settings = hooks.prepare(workflow.configfiles, config, is_main=workflow.is_main_process)
DRIVES = [drive.name for drive in settings.drives]
EXPERIMENTS = dependencies.experiments_with_data(settings)
DRIVELAB = [sys.executable, "-m", "drivelab.pipeline"]


include: "workflow/rules/measure.smk"
include: "workflow/rules/tidy.smk"
include: "workflow/rules/analyse.smk"
include: "workflow/rules/report.smk"


# Your own rules, in the working folder: see docs/architecture.md.
for own in sorted(Path("rules").absolute().glob("*.smk")):

    include: own


rule finish:
    input:
        expand(rules.tidy.output.published, drive=DRIVES),
        rules.collect.output,
        expand(rules.render.output, format=["html", "pdf"]),
    output:
        touch("results/work/done"),
    localrule: True
    message:
        "Finishing"


# It has no output, so that Snakemake makes again any of these files that was deleted.
rule all:
    default_target: True
    input:
        rules.finish.input,
        rules.finish.output,
    localrule: True


onstart:
    pending = {job.rule.name for job in workflow.dag.needrun_jobs()}
    hooks.on_start(settings, pending, is_local=not workflow.non_local_exec)


onsuccess:
    hooks.on_success(settings)
