# Evenhand's pipeline: data files -> counts -> draws -> gate -> estimates -> tables -> report.
#
# Each rule names the files and settings that it reads, and in `params.calls` its function, which
# gets the other params as arguments. A job reruns when its params, its function's code or a job
# before it has changed, or when an output is missing or edited. No file's time counts.


include: "rules/common.smk"


# `question` is the start of a path, and is empty where the config asks only one.
wildcard_constraints:
    question="(?:)" if "" in QUESTIONS else "questions/[^/]+/[^/]+/",
    cycle="[^/]+",
    model="|".join(FAMILIES),
    effect="total|direct",
    batch="[0-9]+",


rule all:
    """The whole audit."""
    input:
        lambda _: with_all_behind(final_files()),


rule tables:
    """Every table, without the figures, report and workbook."""
    input:
        lambda _: with_all_behind(audit_tables() + list(rules.findings.output)),


rule fits:
    """The draws alone."""
    input:
        lambda _: with_all_behind(of_each_fit("draws.nc") + of_each_prior("draws.nc")),


inputflags:
    by_content,


include: "rules/read.smk"
include: "rules/fit.smk"
include: "rules/estimate.smk"
include: "rules/calibrate.smk"
include: "rules/report.smk"


# Hash each job's params and code, and set aside the files that other ones made.
session.settle(list(workflow.rules), final_files)


onsuccess:
    if session.leads:
        write_manifest(plan, session.steps)
