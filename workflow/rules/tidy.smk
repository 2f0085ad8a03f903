# Needs a drive's raw data or imported files. Makes its tidy tables.


rule tidy:
    input:
        branch(
            lambda wildcards: bool(settings.requests(settings.drive(wildcards.drive))),
            then="results/receipts/{drive}.json",
            otherwise=[],
        ),
    output:
        tables=directory("results/work/tidy/{drive}"),
        # Stands for the copy that users open: the rule runs again if that folder is deleted.
        published=touch("results/tidy/{drive}/.published"),
    log:
        "results/logs/tidy/{drive}.log",
    wildcard_constraints:
        drive=measuring.one_of(DRIVES),
    params:
        drivelab=DRIVELAB,
        outputs=by_name,
        settings=lambda wildcards: dependencies.drive_settings(settings, wildcards.drive),
        data=lambda wildcards: dependencies.unmeasured_data(settings, wildcards.drive),
        code=lambda wildcards: dependencies.tidying_code(settings, wildcards.drive),
    message:
        "Reading {wildcards.drive}'s files"
    shell:
        "exec {params.drivelab:q} tidy --settings {params.settings:q} --output {params.outputs:q}"
        " --log {log:q}"


TIDY = expand(rules.tidy.output.tables, drive=DRIVES)
