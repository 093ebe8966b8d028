# Evenhand's DAG: files -> counts -> draws -> gate -> estimates -> tables -> report.
#
# Each rule is one call into its module in evenhand.workflow.jobs. Its recipe is a hash of all that
# the job depends on; evenhand.workflow.steps says what that is.

from evenhand.workflow.wiring import Wiring

dag = Wiring(workflow)

CYCLE = "results/cycles/{cycle}"
MODEL = "results/cycles/{cycle}/{model}"


wildcard_constraints:
    cycle="[^/]+",
    model="pooled|independent",
    effect="total|direct",


rule all:
    """The whole audit."""
    input:
        lambda _: dag.outputs(),


rule tables:
    """Every table, without the figures, report and workbook."""
    input:
        lambda _: dag.outputs(but=["report", "workbook"]),


rule fits:
    """The draws alone."""
    input:
        lambda _: dag.outputs("fit_total", "fit_direct", "fit_prior"),


rule inputs:
    """Record what was read: the resolved config, counts, target populations and ledger."""
    output:
        **dag.tables("results/tables", "counts cycles populations ledger"),
        config="results/config.yaml",
        reading="results/reading.json",
    log:
        ".evenhand/logs/inputs.log",
    localrule: True
    params:
        recipe=dag.recipe("inputs"),
    run:
        dag.run(rule, wildcards, input, output, log)


rule counts:
    """One cycle's counts, apart from the others, so that a new cycle disturbs none."""
    output:
        **dag.tables(CYCLE, "counts"),
    log:
        ".evenhand/logs/counts/{cycle}.log",
    localrule: True
    params:
        recipe=dag.recipe("counts"),
    run:
        dag.run(rule, wildcards, input, output, log)


rule program:
    """Compile a Stan program into the user's cache, and keep its source with the results."""
    output:
        source="results/stan/{program}.stan",
    log:
        ".evenhand/logs/program/{program}.log",
    priority: lambda wildcards: 3 + (wildcards.program == "pooled_direct")  # the slowest first
    localrule: True
    params:
        recipe=dag.recipe("program"),
    run:
        dag.run(rule, wildcards, input, output, log)


rule fit_total:
    """Fit the total-effect model, and put it to the gate."""
    input:
        counts=dag.by_content(rules.counts.output.counts),
        program=dag.program("total"),
    output:
        **dag.fit_files("results/cycles/{cycle}/{model}/total"),
    log:
        ".evenhand/logs/fit_total/{cycle}/{model}.log",
    priority: 1
    localrule: True
    params:
        recipe=dag.recipe("fit_total"),
    run:
        dag.run(rule, wildcards, input, output, log)


rule fit_direct:
    """Fit the direct-effect model, and put it to the gate."""
    input:
        counts=dag.by_content(rules.counts.output.counts),
        program=dag.program("direct"),
    output:
        **dag.fit_files("results/cycles/{cycle}/{model}/direct"),
    log:
        ".evenhand/logs/fit_direct/{cycle}/{model}.log",
    priority: 2
    localrule: dag.is_small
    threads: dag.chain_threads
    resources:
        mem_mb=dag.memory,
        runtime=dag.minutes,
    params:
        recipe=dag.recipe("fit_direct"),
    run:
        dag.run(rule, wildcards, input, output, log, threads)


rule fit_prior:
    """Sample a model's prior, on the layout of the latest cycle."""
    input:
        program=dag.program(),
    output:
        **dag.fit_files("results/priors/{model}/{effect}"),
    log:
        ".evenhand/logs/fit_prior/{model}/{effect}.log",
    localrule: True
    params:
        recipe=dag.recipe("fit_prior"),
    run:
        dag.run(rule, wildcards, input, output, log)


rule diagnostics:
    """Tabulate every attempt. This runs, and writes a page, when the gate fails too."""
    input:
        fits=dag.made_by("fit_total", "fit_direct"),
    output:
        **dag.tables("results/tables", "diagnostics attempts"),
    log:
        ".evenhand/logs/diagnostics.log",
    localrule: True
    params:
        recipe=dag.recipe("diagnostics"),
    run:
        dag.run(rule, wildcards, input, output, log)


rule estimates:
    """Contrasts and post-stratification, from fits that passed the gate."""
    input:
        unpack(dag.fits),
        counts=dag.by_content(rules.counts.output.counts),
    output:
        **dag.tables(MODEL, "contrasts decomposition strata spread poststratification"),
        gaps="results/cycles/{cycle}/{model}/gaps.nc",
    log:
        ".evenhand/logs/estimates/{cycle}/{model}.log",
    localrule: dag.is_small
    resources:
        mem_mb=dag.memory,
        runtime=dag.minutes,
    params:
        recipe=dag.recipe("estimates"),
    run:
        dag.run(rule, wildcards, input, output, log)


rule checks:
    """Hidden merit, sensitivity to the priors, and predictive checks."""
    input:
        unpack(dag.fits),
        counts=dag.by_content(rules.counts.output.counts),
        gaps=dag.by_content(rules.estimates.output.gaps),
    output:
        **dag.tables(MODEL, "confounding tipping sensitivity predictive agreement"),
    log:
        ".evenhand/logs/checks/{cycle}/{model}.log",
    localrule: dag.is_small
    resources:
        mem_mb=dag.memory,
        runtime=dag.minutes,
    params:
        recipe=dag.recipe("checks"),
    run:
        dag.run(rule, wildcards, input, output, log)


rule changes:
    """Set a cycle beside the one before: the change in each gap, and the forecast."""
    input:
        unpack(dag.cycle_and_previous),
    output:
        **dag.tables(MODEL, "changes forecast"),
    log:
        ".evenhand/logs/changes/{cycle}/{model}.log",
    localrule: dag.is_small
    resources:
        mem_mb=dag.memory,
        runtime=dag.minutes,
    params:
        recipe=dag.recipe("changes"),
    run:
        dag.run(rule, wildcards, input, output, log)


rule small_samples:
    """Exact Beta comparisons and the mandated indices, beside the headline model's verdicts."""
    input:
        unpack(dag.headline_verdicts),
        counts=dag.by_content(rules.counts.output.counts),
    output:
        **dag.tables(CYCLE, "small_samples unreported"),
    log:
        ".evenhand/logs/small_samples/{cycle}.log",
    localrule: True
    params:
        recipe=dag.recipe("small_samples"),
    run:
        dag.run(rule, wildcards, input, output, log)


rule priors:
    """Prior predictive rates and gaps."""
    input:
        fits=dag.made_by("fit_prior"),
    output:
        **dag.tables("results/tables", "priors prior_histograms"),
    log:
        ".evenhand/logs/priors.log",
    localrule: True
    params:
        recipe=dag.recipe("priors"),
    run:
        dag.run(rule, wildcards, input, output, log)


rule replicates:
    """Refit a batch of simulated outcomes, once `evenhand calibrate` has asked for them."""
    input:
        program=dag.calibration_program,
    output:
        **dag.tables("results/calibration/{batch}", "replicates"),
    log:
        ".evenhand/logs/replicates/{batch}.log",
    resources:
        mem_mb=dag.memory,
        runtime=dag.minutes,
    params:
        recipe=dag.recipe("replicates"),
    run:
        dag.run(rule, wildcards, input, output, log)


rule calibration:
    """False alarms and detectable gaps, over all batches."""
    input:
        batches=dag.made_by("replicates"),
    output:
        **dag.tables("results/tables", "calibration power"),
    log:
        ".evenhand/logs/calibration.log",
    localrule: True
    params:
        recipe=dag.recipe("calibration"),
    run:
        dag.run(rule, wildcards, input, output, log)


rule gather:
    """Stack the cycles' tables."""
    input:
        parts=dag.made_by("estimates", "checks", "changes", "small_samples"),
    output:
        **dag.tables("results/tables", "contrasts decomposition strata spread poststratification"),
        **dag.tables("results/tables", "changes forecast small_samples unreported"),
        **dag.tables("results/tables", "confounding tipping sensitivity predictive agreement"),
    log:
        ".evenhand/logs/gather.log",
    localrule: True
    params:
        recipe=dag.recipe("gather"),
    run:
        dag.run(rule, wildcards, input, output, log)


rule findings:
    """The findings in a few plain lines."""
    input:
        tables=dag.made_by("inputs", "gather", "calibration"),
    output:
        text="results/findings.txt",
    log:
        ".evenhand/logs/findings.log",
    localrule: True
    params:
        recipe=dag.recipe("findings"),
    run:
        dag.run(rule, wildcards, input, output, log)


rule report:
    """The report, and its figures as files in results/figures/."""
    input:
        tables=dag.made_by("inputs", "diagnostics", "gather", "priors", "calibration"),
    output:
        page="results/report.html",
    log:
        ".evenhand/logs/report.log",
    localrule: True
    params:
        recipe=dag.recipe("report"),
    run:
        dag.run(rule, wildcards, input, output, log)


rule workbook:
    """The tables, for a spreadsheet."""
    input:
        tables=rules.report.input.tables,
    output:
        workbook="results/summary.xlsx",
    log:
        ".evenhand/logs/workbook.log",
    localrule: True
    params:
        recipe=dag.recipe("workbook"),
    run:
        dag.run(rule, wildcards, input, output, log)


onsuccess:
    dag.write_manifest()
