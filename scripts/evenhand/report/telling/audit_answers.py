"""The same questions of a reader, answered for a whole audit of several."""

from typing import NamedTuple

import pandas as pd

from evenhand.core import phrases
from evenhand.core.labels import OVER_TIME
from evenhand.evidence.verdicts import HIGHER, LOWER
from evenhand.report.rows import having, records
from evenhand.report.telling import limits
from evenhand.report.telling.answers import (
    NO_COVARIATES,
    Answer,
    answered,
    how_many,
    latest,
    path_moves,
)
from evenhand.report.telling.attention import Attention, Standing
from evenhand.report.telling.concerns import (
    Line,
    Link,
    about,
    also_named,
    link_to,
    listing,
    naming_rule,
    one_stratums,
    source_of,
)
from evenhand.report.telling.funnel import Funnel
from evenhand.report.telling.headline import large_part, path_sentences, widespread_ways
from evenhand.report.telling.over_time import (
    followed,
    period_sentences,
    shift_sentences,
    trend_sentences,
)
from evenhand.report.telling.stages import at_which_stage

QUESTIONS_TOLD = PLACES_TOLD = 3
IN_FAVOUR = "Named for a gap in a group's favour"


def _about(standing: Standing, sentences: list[str]) -> list[Line]:
    line = Line(" ".join(sentences), Link(standing.title, "question", standing.title))
    return [line] if sentences else []


def _who(attention: Attention, in_full: bool) -> list[Line]:
    lines = []
    for standing in attention.first[:QUESTIONS_TOLD]:
        story, lead = standing.story, standing.results.lead
        said = [*story.averages, *how_many(story, lead, in_full=False)[:1]]
        said += story.despite_averages
        said[1:] = [line.replace(story.alike[1:], story.inside[1:]) for line in said[1:]]
        if standing.cycle != lead:  # its title names the latest cycle, which therefore leads
            people = how_many(story, standing.cycle, in_full=False)[:1]
            average = phrases.after(f"{story.when}:", story.averages[0])
            said = [*latest(story), *people, average, *story.alarm]
        lines += _about(standing, said)
    for standing in attention.first[QUESTIONS_TOLD:]:
        if (alarm := standing.story.alarm) or in_full:
            lines += _about(standing, [phrases.sentence(standing.clause), *alarm])
    if untold := len(attention.first) - len(lines):
        lines.append(Line(f"The table has {untold} more."))
    return lines


def _signed(standing: Standing, estimand: str) -> pd.DataFrame:
    gaps = standing.story.real_gaps(standing.cycle)
    return gaps[(gaps.estimand == estimand) & (gaps.sign != "")]


def _qualifications(attention: Attention) -> list[Line | str]:
    every = attention.standings.values()
    if not (adjusted := [own for own in every if own.story.adjusted]):
        return [NO_COVARIATES]
    lines: list[Line | str] = []
    remains = [own for own in attention.first if own in adjusted and _signed(own, "within").size]
    if attention.first:
        lines.append(
            f"Like for like, an average gap remains in {len(remains)} of the"
            f" {phrases.counted(len(attention.first), 'question', 'questions')} with a gap."
        )
    for own in attention.first:
        gaps, total = own.story.real_gaps(own.cycle), _signed(own, "total")
        sure = total.group[total.verdict.isin([LOWER, HIGHER])]
        parts = _signed(own, "qualifications")
        told = large_part(total[total.group.isin(sure)], parts).group
        rest = parts[parts.verdict.isin([LOWER, HIGHER]) & ~parts.group.isin(told)]
        gaps = gaps[(gaps.estimand == "total") | gaps.group.isin(sure)]
        said = path_sentences(own.story, gaps, "qualifications")
        said += [path_moves(own.story, "qualifications", rows) for _, rows in rest.groupby("sign")]
        lines += _about(own, said)
    held = attention.once(lambda story: limits.held_equal(story)[:1] * story.adjusted)
    return [*lines, *held, *limits.held_equal(adjusted[0].story)[1:]]


class Finding(NamedTuple):
    """What one question says of one place."""

    rank: tuple[bool, bool, float, float]  # least for bad news of its own, on the firmest evidence
    favours: bool
    said: str
    source: Link | None  # the stratum that a parent's gap comes from


def _finding(standing: Standing, kind: str, rows: pd.DataFrame) -> Finding:
    story, voice = standing.story, standing.story.kinds[kind]
    rows = rows.assign(mild=rows.shares | rows.favours)
    rows = rows.sort_values(["mild", "favours", "own_p"], kind="stable")
    top, children = records(rows)[0], story.children(standing.cycle) if kind == "parent" else None
    source = source_of(top, children)
    told = 1 if source else len(rows)  # a source is that of one group's gap
    rows, others = rows[:told], rows[told:]
    ways = ", and ".join(
        f"{way} for {voice.whom(own.group)}, by {voice.sizes(own.raw)}"
        for way, own in rows.groupby("named", sort=False)
    )
    when = f"in {standing.cycle}, " * (standing.cycle != standing.results.lead)
    said = phrases.sentence(f"{when}{'like for like, ' * story.adjusted}{voice.share} is {ways}")
    said += one_stratums(voice, top, children) + also_named(voice, others)
    said += " It shares the widespread gap, and does not stand out." * bool(rows.shares.all())
    rank = bool(top.mild), bool(top.favours), top.own_p, -abs(top.raw)
    link = link_to(story, "stratum", source.stratum) if source else None
    return Finding(rank, bool(rows.favours.all() and others.favours.all()), said, link)


def _in_order(strongest: dict[Link, Finding]) -> list[Link]:
    """A parent never comes before the stratum that its gap comes from."""

    def order(place: Link) -> tuple[tuple[bool, bool, float, float], bool]:
        own = strongest[place]
        return max(own.rank, strongest[own.source or place].rank), bool(own.source)

    return sorted(strongest, key=order)


def _only_in_the_latest(attention: Attention, listed: set[Link]) -> dict[str, list[Link]]:
    """By cycle, the places with bad news there that the cycles together do not show."""
    recent: dict[str, dict[Link, None]] = {}
    for standing in attention.first:
        story, cycle = standing.story, standing.results.latest
        for kind, voice in reversed(story.kinds.items()):
            for label in having(story.named(kind, cycle), favours=False).stratum:
                if (link := link_to(voice, kind, label)) not in listed:
                    recent.setdefault(cycle, {})[link] = None
    return {cycle: list(links) for cycle, links in recent.items()}


def _widespread(attention: Attention) -> list[str]:
    """Each gap once, in the finest kind of place that shows it."""
    gaps: dict[str, dict[str, None]] = {}  # by the places' noun
    for standing in attention.first:
        story, told = standing.story, set[str]()
        averages = story.real_gaps(standing.cycle)
        for kind, voice in reversed(story.kinds.items()):
            ways = widespread_ways(averages, story.places(kind, standing.cycle))
            untold = {group: way for group, way in ways.items() if group not in told}
            for way in dict.fromkeys(untold.values()):
                groups = story.whom(group for group in untold if untold[group] == way)
                said = f"{story.share} is {way} for {groups}"
                gaps.setdefault(voice.words.strata, {})[said] = None
            told |= set(ways)
    opening = "Some gaps are" if sum(map(len, gaps.values())) > 1 else "One gap is"
    each = [f"in most {places}, {'; '.join(own)}" for places, own in gaps.items()]
    return [f"{opening} widespread: {'; '.join(each)}."] if gaps else []


def _where(attention: Attention) -> list[Line | str]:
    """Each place once, with its strongest finding."""
    found: dict[Link, list[Finding]] = {}
    stories = [own.story for own in attention.standings.values()]
    for standing in attention.first:
        story = standing.story
        for kind, voice in story.kinds.items():
            for label, own in story.named(kind, standing.cycle).groupby("stratum", sort=False):
                place = link_to(voice, kind, str(label))
                found.setdefault(place, []).append(_finding(standing, kind, own))
    if not any(story.kinds for story in stories):
        return []
    strongest = {place: min(own, key=lambda each: each.rank) for place, own in found.items()}
    places = _in_order(strongest)
    lines: list[Line | str] = [*_widespread(attention)]
    for place in places[:PLACES_TOLD]:
        others = len(found[place]) - 1
        more = f" It is named in {phrases.counted(others, 'more question', 'more questions')}."
        lines.append(about(place, strongest[place].said + more * bool(others)))
    against = {place for place, own in found.items() if not all(each.favours for each in own)}
    for is_against, opening in {True: "Also named", False: IN_FAVOUR}.items():
        if rest := [place for place in places[PLACES_TOLD:] if (place in against) == is_against]:
            lines.append(listing(opening, rest))
    recent = _only_in_the_latest(attention, against)
    lines += [listing(f"Named in {cycle} alone", links) for cycle, links in recent.items()]
    named = len(set(places).union(*recent.values()))
    none = f"No {stories[0].words.stratum} is named: none shows a gap on its own counts."
    return [*lines, naming_rule(stories[0], named) if named else none]


def _improving(attention: Attention) -> list[Line | str]:
    lines: list[Line | str] = []
    every = [own for own in attention.standings.values() if own.results.lead == OVER_TIME]
    shifts = {}
    for own in every:
        story, slopes = own.story, own.results.rows("trends", measure="slope")
        moved = (followed(slopes).sign != "").any()
        said = trend_sentences(story, slopes, opened=bool(own.concern)) if moved else []
        lines += _about(own, said + period_sentences(story, own.results.rows("periods")))
        for shift in shift_sentences(story, own.results.rows("forecast")):
            shifts[own.results.question.outcome] = phrases.after(f"In {own.results.latest},", shift)
    if len(lines) < len(every):
        lines.append(f"No {'other ' * bool(lines)}question's gap shows a clear trend.")
    return [*lines, *shifts.values()]


def audit_answers(attention: Attention, funnels: list[Funnel], in_full: bool) -> list[Answer]:
    """`in_full` is for the terminal, which has no table or funnel to point to."""
    words = next(iter(attention.standings.values())).story.words
    return answered(
        ("attention", "Who is behind, and by how many?", _who(attention, in_full)),
        ("stage", "At which stage?", at_which_stage(funnels, in_full)),
        ("qualifications", f"Is it {words.qualifications}?", _qualifications(attention)),
        ("where", "Where?", _where(attention)),
        ("improving", "Is it improving?", _improving(attention)),
    )
