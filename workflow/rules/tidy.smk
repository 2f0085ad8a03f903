# Needs a drive's raw data or imported files. Makes its tidy tables.


rule tidy:
    input:
        rules.settings.output,
        rules.measure.output,
    output:
        directory("results/tidy/{drive}"),
    params:
        library=LIBRARY,
    shell:
        "{PYTHON:q} -m drivelab.pipeline tidy {wildcards.drive:q}"
