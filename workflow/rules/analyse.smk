# Needs every drive's tidy tables. Makes the findings, the verdicts, and each exhibit's files.


rule findings:
    input:
        rules.settings.output,
        expand(rules.tidy.output, drive=DRIVES),
    output:
        "results/measurements.csv",
        "results/findings.csv",
        "results/verdicts.csv",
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
    threads: 4
    params:
        library=LIBRARY,
    message:
        "Drawing the exhibits"
    shell:
        "{PYTHON:q} -m drivelab.pipeline exhibits {threads}"
