# Needs the conclusions, the exhibits and the chapters in report/. Makes the report.


rule assemble:
    input:
        tidy=TIDY,
        conclusions=rules.collect.input.conclusions,
        exhibits=rules.collect.output.exhibits,
    output:
        sources=directory("results/work/report"),
    log:
        "results/logs/assemble.log",
    params:
        drivelab=DRIVELAB,
        outputs=by_name,
        settings=lambda wildcards: dependencies.study_settings(
            settings, with_changes=True, with_text=True
        ),
        chapters=dependencies.contents(shipped.ROOT / "report", Path("report")),
        code=dependencies.code(),
    message:
        "Writing the chapters"
    shell:
        "exec {params.drivelab:q} assemble --settings {params.settings:q} --tidy {input.tidy:q}"
        " --conclusions {input.conclusions:q} --input {input.exhibits:q} --output {params.outputs:q}"
        " --log {log:q}"


rule render:
    input:
        rules.assemble.output,
        rules.collect.output.exhibits,
    output:
        report="results/report.{format,html|pdf}",
    log:
        "results/logs/render/{format}.log",
    params:
        drivelab=DRIVELAB,
        outputs=by_name,
        code=dependencies.code(),
    message:
        "Rendering {output}"
    shell:
        "exec {params.drivelab:q} render --input {input:q} --output {params.outputs:q} --log {log:q}"
