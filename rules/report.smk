# From the audit's tables to what people read.


rule findings:
    """The findings in a few plain lines."""
    input:
        tables=audit_tables,
    output:
        text="results/findings.txt",
    log:
        ".evenhand/logs/findings.log",
    localrule: True
    params:
        calls="evenhand.jobs.findings:write_findings",
    run:
        call(rule, wildcards, input, output, params, log)


rule report:
    """One question's report, and its figures as files beside it."""
    input:
        tables=audit_tables,
    output:
        page="results/{question}report.html",
    log:
        ".evenhand/logs/{question}report.log",
    localrule: True
    params:
        calls="evenhand.jobs.report:write_report",
        depends_on=[family_code(model) for model in settings.models],
        question=lambda w: QUESTIONS[w.question],
        versions=plan.software.versions,
    run:
        call(rule, wildcards, input, output, params, log)


if "" not in QUESTIONS:

    rule overview:
        """All the questions on one page, with what needs attention first."""
        input:
            tables=audit_tables,
        output:
            page="results/report.html",
        log:
            ".evenhand/logs/overview.log",
        localrule: True
        params:
            calls="evenhand.jobs.overview:write_overview",
        run:
            call(rule, wildcards, input, output, params, log)


rule workbook:
    """The tables, for a spreadsheet."""
    input:
        tables=audit_tables,
    output:
        workbook="results/summary.xlsx",
    log:
        ".evenhand/logs/workbook.log",
    localrule: True
    params:
        calls="evenhand.jobs.workbook:write_summary",
    run:
        call(rule, wildcards, input, output, params, log)
