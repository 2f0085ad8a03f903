# Needs each drive's raw data or imported files. Makes the tidy tables.


rule tidy:
    input:
        rules.settings.output,
        RECEIPTS,
    output:
        directory("results/tidy"),
    threads: 4
    params:
        library=LIBRARY,
        withdrawn=receipts.last_withdrawal(),
    message:
        "Tidying"
    shell:
        "{PYTHON:q} -m drivelab.pipeline tidy {threads}"
