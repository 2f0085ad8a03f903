# Needs the exhibits and the chapters in report/. Makes the report, as HTML and as PDF.


rule assemble:
    input:
        rules.findings.input,
        rules.findings.output,
        rules.exhibits.output,
    output:
        directory("results/work/report"),
    params:
        library=LIBRARY,
        chapters=hooks.contents(Path(workflow.basedir, "report"), Path("report")),
    message:
        "Writing the chapters"
    shell:
        "{PYTHON:q} -m drivelab.pipeline assemble"


rule render:
    input:
        rules.assemble.output,
        rules.exhibits.output,
    output:
        "results/report.{format,html|pdf}",
    message:
        "Rendering {output}"
    shell:
        "{PYTHON:q} -m drivelab.pipeline render {output:q}"
