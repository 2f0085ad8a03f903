# Needs the settings and the drives. Fills data/raw, and leaves a receipt for each drive.
# data/raw is no rule's output: Snakemake deletes outputs, and these cost hours and drive wear.

WAITING = benches.drives_with_work(settings)
ON_BENCHES = [name for name in WAITING if settings.drive(name).host]


localrules:
    settings,
    measure,


rule settings:
    output:
        "results/work/settings.json",
    params:
        text=lambda wildcards: settings.model_dump_json(),
    message:
        "Noting the settings"
    shell:
        "printf %s {params.text:q} > {output:q}"


rule measure:
    input:
        rules.settings.output,
    output:
        "results/receipts/{drive}.json",
    wildcard_constraints:
        drive=benches.one_of(set(DRIVES) - set(ON_BENCHES)),
    priority: 1
    # Every core, so that nothing else of ours runs meanwhile.
    threads: lambda wildcards: workflow.cores if wildcards.drive in WAITING else 1
    resources:
        # Not a parameter, or leaving it out next time would count as a change.
        confirm=f"confirm={settings.confirm or ''}",
    message:
        "Measuring what {wildcards.drive} still lacks"
    shell:
        "exec {PYTHON:q} -m drivelab.pipeline measure {wildcards.drive:q} {resources.confirm:q}"


use rule measure as measure_on_bench with:
    wildcard_constraints:
        drive=benches.one_of(ON_BENCHES),
    resources:
        confirm=f"confirm={settings.confirm or ''}",
        slurm_extra=lambda wildcards: benches.pinning(settings, wildcards.drive),
        runtime=lambda wildcards: benches.time_limit_min(settings, wildcards.drive),
