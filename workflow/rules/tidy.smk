# Needs a drive's raw data or imported files. Makes its tidy tables.


rule tidy:
    input:
        rules.settings.output,
        "results/receipts/{drive}.json",
    output:
        directory("results/tidy/{drive}"),
    params:
        library=LIBRARY,
    message:
        "Tidying {wildcards.drive}"
    shell:
        "{PYTHON:q} -m drivelab.pipeline tidy {wildcards.drive:q}"
