# Needs the settings and the drives. Fills data/raw, and leaves a receipt for each drive.
# data/raw is no rule's output: Snakemake deletes outputs, and these cost hours and drive wear.


rule settings:
    output:
        "results/work/settings.json",
    localrule: True
    params:
        text=lambda wildcards: settings.model_dump_json(),
    shell:
        "printf %s {params.text:q} > {output:q}"


rule measure:
    input:
        rules.settings.output,
    output:
        "results/receipts/{drive}.json",
    # Every core, so that nothing else of ours runs meanwhile.
    threads: workflow.cores
    resources:
        # Not a parameter, or leaving it out next time would count as a change.
        confirm=lambda wildcards: f"={settings.confirm or ''}",
    shell:
        "exec {PYTHON:q} -m drivelab.pipeline measure {wildcards.drive:q} {resources.confirm:q}"
