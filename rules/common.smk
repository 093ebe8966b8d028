# The audit that the config and data describe, and the lookups that the rules share.
#
# The data files are read here, as the Snakefile is parsed, because the questions and cycles in
# them decide which jobs there are. A reading is cached by the files' content.

from pathlib import Path

from snakemake.io import flag, is_flagged

from evenhand.storage.catalogue import tables_of
from evenhand.config.settings import Sampler
from evenhand.storage.files import derive_seed, file_digest
from evenhand.core.labels import COMBINED, key, slug
from evenhand.storage.layout import question_prefix, stan_source
from evenhand.models import FAMILIES
from evenhand.simulation.ladder import BATCH, RUNGS, batches
from evenhand.reading.study import FITTED
from evenhand.workflow.code import code_digest
from evenhand.workflow.conclusion import write_manifest
from evenhand.workflow.execution import call
from evenhand.workflow.joining import join_session

session = join_session(workflow)
plan = session.plan
audit, settings = plan.audit, plan.config

QUESTIONS = {question_prefix(question): question for question in audit.studies}
CYCLES = {
    (prefix, slug(counts.cycle)): counts
    for prefix, question in QUESTIONS.items()
    for counts in audit.studies[question].every_cycle
}
SMALL_CELLS = 200  # such a fit takes less time than a scheduler takes to start it
IS_SMALL = all(counts.n.size <= SMALL_CELLS for counts in CYCLES.values())
PRIOR_CELLS = 24  # enough for a picture of the prior
PRIOR_SAMPLER = Sampler(chains=2, draws=1000)

TABLES = "results/tables"
CYCLE = "results/{question}cycles/{cycle}"
MODEL = "results/{question}cycles/{cycle}/{model}"
TRENDS = "results/{question}trends/{model}"
PRIOR = "results/{question}priors/{model}/{effect}"


# What a job is about


def study(wildcards):
    return audit.studies[QUESTIONS[wildcards.question]]


def counts_of(wildcards):
    """Those of the job's cycle, or else of the latest that is fitted."""
    if wildcards.get("cycle"):
        return CYCLES[wildcards.question, wildcards.cycle]
    return study(wildcards).fitted[-1]


def reference(wildcards):
    return study(wildcards).reference


def adverse(wildcards):
    return study(wildcards).config.adverse


def seed_for(use):
    """No seed depends on the question, so each gets the estimates that it would get alone."""
    return lambda w: derive_seed(settings.seed, key(counts_of(w).cycle), w.model, use)


def variant(wildcards, model, effect):
    return FAMILIES[model].variant(effect, counts_of(wildcards))


def program(wildcards, model, effect):
    return FAMILIES[model].programs[variant(wildcards, model, effect)]


def program_file(wildcards, model, effect):
    return f"results/stan/{program(wildcards, model, effect).name}.stan"


def priors_of(wildcards, model, effect):
    return program(wildcards, model, effect).own_priors(getattr(settings.priors, model))


def family_code(model):
    return code_digest(f"evenhand.models.{model}")


# Lists of files


def data_files(_):
    """Those that are here: a reviewer's copy has none. Snakemake cannot name one with braces."""
    return [ancient(f) for f in plan.reading.inputs if Path(f).is_file() and "{" not in f]


def tables(folder, *rule_names):
    """The tables that the catalogue gives to these rules."""
    return {name: f"{folder}/{name}.csv" for name in tables_of(*rule_names)}


def fit_files(folder):
    files = {"draws": "draws.nc", "data": "data.json", "attempts": "attempts.csv"}
    return {name: f"{folder}/{file}" for name, file in files.items()} | tables(folder, "fit")


def of_fits(file):
    """That file of the job's total-effect fit, then of its direct-effect fit if it has one."""
    return lambda w: [f"{MODEL}/{effect}/{file}".format(**w) for effect in counts_of(w).effects]


def fill(patterns, question, cycles, models=settings.models):
    """The files of each of these cycles and models. A pattern may leave out either."""
    files = (
        pattern.format(question=question_prefix(question), cycle=slug(c.cycle), model=model)
        for c in cycles
        for model in models
        for pattern in patterns
    )
    return list(dict.fromkeys(files))


def of_each_cycle(patterns):
    return [f for q, own in audit.studies.items() for f in fill(patterns, q, own.analysed)]


def of_each_fit(file):
    return [
        f
        for q, own in audit.studies.items()
        for c in own.analysed
        for f in fill([f"{MODEL}/{effect}/{file}" for effect in c.effects], q, [c])
    ]


def of_each_prior(file, questions=QUESTIONS):
    return [
        f"{PRIOR}/{file}".format(question=prefix, model=model, effect=effect)
        for prefix in questions
        for model in settings.models
        for effect in audit.studies[QUESTIONS[prefix]].fitted[-1].effects
    ]


def of_each_change(patterns):
    return [
        file
        for q, own in audit.studies.items()
        for file in fill(patterns, q, [c for c in own.reading.cycles if c.cycle in own.previous])
    ]


def of_each_funnel(patterns):
    return [f for *_, (q, counts) in audit.funnels.values() for f in fill(patterns, q, [counts])]


def of_each_funnel_over_time(patterns):
    ends = (funnels[-1][-1] for funnels in audit.funnels_over_time.values())
    return [f for q, counts in ends for f in fill(patterns, q, [counts])]


def funnels(wildcards):
    """The stages that lead to the job's question: in its cycle, or else in each that is averaged."""
    question = QUESTIONS[wildcards.question]
    if wildcards.get("cycle"):
        return [audit.funnels[question, counts_of(wildcards).cycle]]
    return audit.funnels_over_time[question]


def stage_names(wildcards):
    return [question.outcome for question, _ in funnels(wildcards)[0]]


def stages_reached(wildcards):
    return [(q, c) for funnel in funnels(wildcards) for q, c in funnel if c.groups]


def stages_fitted(wildcards):
    return [(q, c) for q, c in stages_reached(wildcards) if audit.studies[q].status(c) == FITTED]


def fitted_names(wildcards):
    return [(question.outcome, counts.cycle) for question, counts in stages_fitted(wildcards)]


def stage_files(wildcards):
    reached, fitted = stages_reached(wildcards), stages_fitted(wildcards)

    def files(pattern, stages):
        return [f for q, counts in stages for f in fill([pattern], q, [counts], [wildcards.model])]

    return {
        "counts": files(f"{CYCLE}/counts.csv", reached),
        "draws": files(f"{MODEL}/total/draws.nc", fitted),
        "attempts": files(f"{MODEL}/total/attempts.csv", fitted),
    }


def estimated(wildcards, counts):
    """A cycle's counts and, if it is fitted, its finest draws, its gaps' draws and their rows."""
    files = [f"{CYCLE}/counts.csv"]
    if study(wildcards).status(counts) == FITTED:
        own = (f"{counts.effects[-1]}/draws.nc", "gaps.nc", "contrasts.csv", "decomposition.csv")
        files += [f"{MODEL}/{name}" for name in own]
    return fill(files, QUESTIONS[wildcards.question], [counts], [wildcards.model])


def followed(wildcards):
    """For the cycles of the job's trends and periods, a list of each kind of file."""
    own, question = study(wildcards), QUESTIONS[wildcards.question]
    cycles = [counts for counts in own.fitted if own.calendar.follows(counts.cycle)]
    files = zip(*(estimated(wildcards, counts) for counts in cycles))
    totals = fill([f"{MODEL}/total/draws.nc"], question, cycles, [wildcards.model])
    return dict(zip(["counts", "draws", "gaps", "contrasts", "parts"], files), totals=totals)


def both_finished(wildcards):
    """Whether the job's cycle and the one before it are decided as fully as the others."""
    own, cycle = study(wildcards), counts_of(wildcards).cycle
    return {cycle, own.previous[cycle].cycle}.isdisjoint(own.unfinished)


def of_each_trend(patterns):
    followed = {q: own for q, own in audit.studies.items() if own.calendar.window}
    return [f for q, own in followed.items() for f in fill(patterns, q, own.fitted[-1:])]


def audit_tables(_=None):
    stacked = [rules.read, rules.diagnostics, rules.history, rules.gather]
    stacked += [rules.mandated] if settings.mandates else []
    stacked += [rules.gather_calibration] if plan.replicates else []
    return [str(file) for rule in stacked for file in rule.output]


def final_files():
    pages = [*expand(rules.report.output, question=QUESTIONS), "results/report.html"]
    return [*audit_tables(), *rules.findings.output, *rules.workbook.output, *pages]


# Content, not time, decides a rerun


def by_content(file):
    """Stale files are gone before Snakemake looks, so no file's time should count.

    Snakemake does not look past an ancient file, so targets and a dry run go without the mark.
    """
    return flag(file, "ancient", session.leads and not is_flagged(file, "target"))


def with_all_behind(files):
    """So that a lost file is made again, even where all that follows from it is current."""
    if session.leads or (workflow.output_settings and workflow.output_settings.dryrun):
        return flag(session.steps.outputs_behind(map(str, files)), "target")
    return files


# Resources


def chain_threads(wildcards):
    return 1 if counts_of(wildcards).n.size <= SMALL_CELLS else settings.sampler.chains


def stored_values(wildcards):
    return counts_of(wildcards).n.size * settings.sampler.chains * settings.sampler.draws


def memory(wildcards):
    """In MB: the libraries, and a few single-precision copies of the cells' draws."""
    return 800 + 24 * stored_values(wildcards) // 10**6


def minutes(wildcards):
    """With room for a slow node and for every retry, each over twice as long as the last."""
    fits = len(RUNGS) * BATCH if wildcards.get("batch") else 1
    return 10 + fits * 3**settings.sampler.attempts * stored_values(wildcards) // (2 * 10**7)
