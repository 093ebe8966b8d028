# From the data files to counts.


rule read:
    """Record what was read: the resolved config, counts, target populations and ledger."""
    input:
        data=data_files,
    output:
        **tables(TABLES, "read"),
        config="results/config.yaml",
        reading="results/reading.json",
    log:
        ".evenhand/logs/read.log",
    localrule: True
    params:
        calls="evenhand.jobs.record:record_reading",
        config=settings,
        reading=plan.reading,
    run:
        call(rule, wildcards, input, output, params, log)


rule counts:
    """One question's counts in one cycle, so that a new cycle or question disturbs no other."""
    input:
        data=data_files,
    output:
        counts=f"{CYCLE}/counts.csv",
    log:
        ".evenhand/logs/{question}counts/{cycle}.log",
    localrule: True
    params:
        calls="evenhand.jobs.counts:write_counts",
        counts=counts_of,
    run:
        call(rule, wildcards, input, output, params, log)
