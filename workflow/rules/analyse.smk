# Needs the tidy tables. Makes each experiment's findings, verdicts and exhibits, then the CSV files.

SHARING_A_JOB = [name for name in catalogue() if name not in EXPERIMENTS]


rule analyse:
    input:
        TIDY,
    output:
        conclusions="results/work/conclusions/{experiment}.json",
        exhibits=directory("results/work/exhibits/{experiment}"),
    log:
        "results/logs/analyse/{experiment}.log",
    wildcard_constraints:
        experiment=measuring.one_of(EXPERIMENTS),
    params:
        drivelab=DRIVELAB,
        outputs=by_name,
        settings=lambda wildcards: dependencies.study_settings(settings),
        style=dependencies.chart_style(settings),
        code=lambda wildcards: dependencies.code([wildcards.experiment]),
    message:
        "Analysing {wildcards.experiment}"
    shell:
        "exec {params.drivelab:q} analyse {wildcards.experiment} --settings {params.settings:q}"
        " --tidy {input:q} --output {params.outputs:q} --log {log:q}"


rule background:
    input:
        TIDY,
    output:
        conclusions="results/work/conclusions/background.json",
        exhibits=directory("results/work/exhibits/background"),
    log:
        "results/logs/background.log",
    params:
        drivelab=DRIVELAB,
        outputs=by_name,
        experiments=SHARING_A_JOB,
        settings=lambda wildcards: dependencies.study_settings(settings),
        style=dependencies.chart_style(settings),
        code=dependencies.code(SHARING_A_JOB),
    message:
        "Drawing the diagrams, and analysing any imported results"
    shell:
        "exec {params.drivelab:q} background {params.experiments} --settings {params.settings:q}"
        " --tidy {input:q} --output {params.outputs:q} --log {log:q}"


rule compare:
    input:
        tidy=TIDY,
        conclusions=expand(rules.analyse.output.conclusions, experiment=EXPERIMENTS),
    output:
        conclusions="results/work/conclusions/changes.json",
        exhibits=directory("results/work/exhibits/changes"),
        changes=report("results/changes.csv", category="Tables"),
    log:
        "results/logs/compare.log",
    params:
        drivelab=DRIVELAB,
        outputs=by_name,
        settings=lambda wildcards: dependencies.study_settings(settings, with_changes=True),
        style=dependencies.chart_style(settings),
        code=dependencies.code(),
    message:
        "Comparing the runs"
    shell:
        "exec {params.drivelab:q} compare --settings {params.settings:q} --tidy {input.tidy:q}"
        " --conclusions {input.conclusions:q} --output {params.outputs:q} --log {log:q}"


PARTS = [*EXPERIMENTS, "background", *(["changes"] if settings.is_comparison else [])]


rule collect:
    input:
        tidy=TIDY,
        conclusions=expand(rules.analyse.output.conclusions, experiment=PARTS),
        exhibits=expand(rules.analyse.output.exhibits, experiment=PARTS),
        changes=branch(settings.is_comparison, then=rules.compare.output.changes, otherwise=[]),
    output:
        measurements="results/measurements.csv",
        findings=report("results/findings.csv", category="Tables"),
        verdicts=report("results/verdicts.csv", category="Tables"),
        exhibit_list="results/exhibits.csv",
        exhibits=report(
            directory("results/work/collected/exhibits"),
            patterns=["{name,[^.]+}.svg"],
            category="Figures",
        ),
        published=touch("results/exhibits/.published"),
        settings="results/work/settings.json",
        faults="results/work/faults.txt",
    log:
        "results/logs/collect.log",
    params:
        drivelab=DRIVELAB,
        outputs=by_name,
        settings=lambda wildcards: dependencies.all_but_text(settings),
        style=dependencies.chart_style(settings),
        code=dependencies.code(),
    message:
        "Collecting the results"
    shell:
        "exec {params.drivelab:q} collect --settings {params.settings:q} --tidy {input.tidy:q}"
        " --conclusions {input.conclusions:q} --input {input.exhibits:q} --output {params.outputs:q}"
        " --log {log:q}"


# One table of all drives, made when a rule of yours asks for it.
rule table:
    input:
        tidy=TIDY,
        conclusions=rules.collect.input.conclusions,
    output:
        table="results/tables/{table}.parquet",
    log:
        "results/logs/table/{table}.log",
    params:
        drivelab=DRIVELAB,
        outputs=by_name,
        settings=lambda wildcards: dependencies.study_settings(settings),
        code=dependencies.code(),
    shell:
        "exec {params.drivelab:q} table {wildcards.table:q} --settings {params.settings:q}"
        " --tidy {input.tidy:q} --conclusions {input.conclusions:q} --output {params.outputs:q}"
        " --log {log:q}"
