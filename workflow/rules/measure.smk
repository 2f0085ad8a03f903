# Needs the settings and a drive. Fills data/raw, and leaves a receipt.
# data/raw is no rule's output: Snakemake deletes outputs, and these cost hours and drive wear.

WAITING = measuring.drives_with_work(settings)
ON_BENCHES = [name for name in WAITING if settings.drive(name).host]


localrules:
    measure,


rule measure:
    output:
        receipt="results/receipts/{drive}.json",
    log:
        "results/logs/measure/{drive}.log",
    wildcard_constraints:
        drive=measuring.one_of(set(DRIVES) - set(ON_BENCHES)),
    priority: 1
    # Every core, so that nothing else of ours runs meanwhile.
    threads: lambda wildcards: workflow.cores if wildcards.drive in WAITING else 1
    resources:
        # Not a parameter, or leaving it out next time would count as a change.
        confirm=f"--confirm={settings.confirm or ''}",
    params:
        drivelab=DRIVELAB,
        outputs=by_name,
        doing=lambda wildcards: (
            "Simulating" if settings.drive(wildcards.drive).simulated else "Measuring"
        ),
        settings=lambda wildcards: dependencies.drive_settings(settings, wildcards.drive),
        token=lambda wildcards: measuring.token(settings, settings.drive(wildcards.drive)),
    message:
        "{params.doing} {wildcards.drive}, where data is missing"
    shell:
        "exec {params.drivelab:q} measure --settings {params.settings:q} --token {params.token}"
        " {resources.confirm:q} --output {params.outputs:q} --log {log:q}"


use rule measure as measure_on_bench with:
    wildcard_constraints:
        drive=measuring.one_of(ON_BENCHES),
    resources:
        confirm=f"--confirm={settings.confirm or ''}",
        slurm_extra=lambda wildcards: measuring.pinning(settings, wildcards.drive),
        runtime=lambda wildcards: measuring.time_limit_min(settings, wildcards.drive),
