# Needs every drive's tidy tables. Makes the findings, the verdicts, and each exhibit's files.


rule findings:
    input:
        rules.settings.output,
        rules.tidy.output,
    output:
        "results/measurements.csv",
        "results/findings.csv",
        "results/verdicts.csv",
        "results/work/findings.parquet",
        "results/work/verdicts.parquet",
    params:
        library=LIBRARY,
    message:
        "Drawing findings and verdicts"
    shell:
        "{PYTHON:q} -m drivelab.pipeline findings"


rule exhibits:
    input:
        rules.findings.input,
    output:
        directory("results/exhibits"),
        "results/exhibits.csv",
        "results/work/exhibits.json",
    # One worker more than it claims, so that the findings can be drawn beside it.
    threads: max(1, min(workflow.cores, 4) - 1)
    params:
        library=LIBRARY,
    message:
        "Drawing the exhibits"
    shell:
        "{PYTHON:q} -m drivelab.pipeline exhibits $(({threads} + 1))"
