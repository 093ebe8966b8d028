# From draws that passed the gate to the audit's tables.


rule estimates:
    """The gaps overall, in their parts, in each stratum and in other populations."""
    input:
        counts=rules.counts.output.counts,
        draws=of_fits("draws.nc"),
        attempts=of_fits("attempts.csv"),
    output:
        **tables(MODEL, "estimates"),
        gaps=f"{MODEL}/gaps.nc",
    log:
        ".evenhand/logs/{question}estimates/{cycle}/{model}.log",
    localrule: IS_SMALL
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        calls="evenhand.jobs.estimates:estimate",
        depends_on=lambda w: family_code(w.model),
        model="{model}",
        reference=reference,
        interval=settings.interval,
        meaningful=settings.meaningful,
        false_discovery_rate=settings.false_discovery_rate,
        targets=lambda w: {} if counts_of(w).cycle == COMBINED else study(w).reading.populations,
        seed=seed_for("estimates"),
    run:
        call(rule, wildcards, input, output, params, log)


rule checks:
    """Hidden merit, sensitivity to the priors, and predictive checks."""
    input:
        counts=rules.counts.output.counts,
        draws=of_fits("draws.nc"),
        attempts=of_fits("attempts.csv"),
        gaps=rules.estimates.output.gaps,
        contrasts=rules.estimates.output.contrasts,
    output:
        **tables(MODEL, "checks"),
    log:
        ".evenhand/logs/{question}checks/{cycle}/{model}.log",
    localrule: IS_SMALL
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        calls="evenhand.jobs.checks:check_estimates",
        model="{model}",
        reference=reference,
        interval=settings.interval,
        meaningful=settings.meaningful,
        adverse=adverse,
        grid=settings.confounding,
        seed=seed_for("estimates"),
    run:
        call(rule, wildcards, input, output, params, log)


rule changes:
    """Set a cycle beside the one before: the change in each gap, and the forecast."""
    input:
        now=lambda w: estimated(w, counts_of(w)),
        before=lambda w: estimated(w, study(w).previous[counts_of(w).cycle]),
    output:
        **tables(MODEL, "changes"),
    log:
        ".evenhand/logs/{question}changes/{cycle}/{model}.log",
    localrule: IS_SMALL
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        calls="evenhand.jobs.changes:compare_cycles",
        model="{model}",
        reference=reference,
        interval=settings.interval,
        meaningful=settings.meaningful,
        finished=both_finished,
        seed=seed_for("forecast"),
    run:
        call(rule, wildcards, input, output, params, log)


rule trends:
    """Each gap's average and slope over the cycles, and its change between periods."""
    input:
        unpack(followed),
    output:
        **tables(TRENDS, "trends"),
    log:
        ".evenhand/logs/{question}trends/{model}.log",
    localrule: IS_SMALL
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        calls="evenhand.jobs.trends:follow_over_time",
        model="{model}",
        reference=reference,
        calendar=lambda w: study(w).calendar,
        interval=settings.interval,
        meaningful=settings.meaningful,
    run:
        call(rule, wildcards, input, output, params, log)


rule history:
    """Each stratum's own evidence over the cycles, named over every question."""
    input:
        [
            file
            for q, own in audit.studies.items()
            for file in fill(
                rules.counts.output, q, [c for c in own.fitted if c.cycle in own.calendar.window]
            )
        ],
    output:
        **tables(TABLES, "history"),
    log:
        ".evenhand/logs/history.log",
    localrule: True
    params:
        calls="evenhand.jobs.history:gather_history",
        questions=[(q, own.reference, own.calendar.repeats) for q, own in audit.studies.items()],
        interval=settings.interval,
        meaningful=settings.meaningful,
        false_discovery_rate=settings.false_discovery_rate,
    run:
        call(rule, wildcards, input, output, params, log)


rule stages:
    """Share the end-to-end gap among the stages that lead to this question's."""
    input:
        unpack(stage_files),
    output:
        **tables(MODEL, "stages"),
    log:
        ".evenhand/logs/{question}stages/{cycle}/{model}.log",
    localrule: True
    params:
        calls="evenhand.jobs.stages:share_among_stages",
        names=stage_names,
        fitted=fitted_names,
        model="{model}",
        reference=reference,
        interval=settings.interval,
        meaningful=settings.meaningful,
        seed=seed_for("stages"),
    run:
        call(rule, wildcards, input, output, params, log)


rule stages_over_time:
    """The same on average, over the cycles in which all of those stages are decided."""
    input:
        unpack(stage_files),
    output:
        **tables(TRENDS, "stages"),
    log:
        ".evenhand/logs/{question}stages_over_time/{model}.log",
    localrule: True
    params:
        calls="evenhand.jobs.stages:share_among_stages",
        names=stage_names,
        fitted=fitted_names,
        model="{model}",
        reference=reference,
        interval=settings.interval,
        meaningful=settings.meaningful,
        seed=lambda w: derive_seed(settings.seed, w.model, "stages"),
        repeats=lambda w: audit.studies[funnels(w)[0][0][0]].calendar.repeats,
    run:
        call(rule, wildcards, input, output, params, log)


rule small_samples:
    """Exact Beta comparisons and the mandated indices, beside the headline model's verdicts."""
    input:
        counts=rules.counts.output.counts,
        contrasts=f"{CYCLE}/{settings.models[0]}/contrasts.csv",
        strata=f"{CYCLE}/{settings.models[0]}/strata.csv",
    output:
        **tables(CYCLE, "small_samples"),
    log:
        ".evenhand/logs/{question}small_samples/{cycle}.log",
    localrule: True
    params:
        calls="evenhand.jobs.small_samples:compare_exactly",
        reference=reference,
        interval=settings.interval,
        meaningful=settings.meaningful,
        adverse=adverse,
        prior=settings.priors.small_samples,
    run:
        call(rule, wildcards, input, output, params, log)


rule priors:
    """Prior predictive rates and gaps."""
    input:
        draws=lambda w: of_each_prior("draws.nc", [w.question]),
        attempts=lambda w: of_each_prior("attempts.csv", [w.question]),
    output:
        **tables("results/{question}priors", "priors"),
    log:
        ".evenhand/logs/{question}priors.log",
    localrule: True
    params:
        calls="evenhand.jobs.priors:summarise_priors",
        layout=lambda w: counts_of(w).layout(PRIOR_CELLS),
        interval=settings.interval,
        meaningful=settings.meaningful,
    run:
        call(rule, wildcards, input, output, params, log)


rule gather:
    """Stack the tables of every question and cycle, and name what the whole list allows."""
    input:
        counts=of_each_cycle(rules.counts.output),
        parts=[
            *of_each_cycle([*rules.estimates.output, *rules.checks.output]),
            *of_each_cycle(rules.small_samples.output),
            *of_each_change(rules.changes.output),
            *of_each_trend(rules.trends.output),
            *of_each_funnel(rules.stages.output),
            *of_each_funnel_over_time(rules.stages_over_time.output),
            *expand(rules.priors.output, question=QUESTIONS),
        ],
    output:
        **tables(TABLES, "estimates", "checks", "changes", "stages", "small_samples", "priors"),
        **tables(TABLES, "trends"),
    log:
        ".evenhand/logs/gather.log",
    localrule: True
    params:
        calls="evenhand.jobs.gather:gather_tables",
        references=[(question, own.reference) for question, own in audit.studies.items()],
        funnels=[(cycle, [q for q, _ in own]) for (_, cycle), own in audit.funnels.items()],
        meaningful=settings.meaningful,
        false_discovery_rate=settings.false_discovery_rate,
    run:
        call(rule, wildcards, input, output, params, log)


rule mandated:
    """The tables that `mandates` asks for, with the headline model's view beside each flag."""
    input:
        read=rules.read.output,
        gaps=[rules.gather.output.contrasts, rules.gather.output.decomposition],
        draws=of_each_cycle([f"{CYCLE}/{settings.models[0]}/total/draws.nc"]),
    output:
        **tables(TABLES, *settings.mandates),
    log:
        ".evenhand/logs/mandated.log",
    localrule: True
    params:
        calls="evenhand.jobs.mandated:write_mandated",
    run:
        call(rule, wildcards, input, output, params, log)
