"""The sentences that open the public report: on one cycle, and on the cycles together."""

from typing import Any

import pandas as pd

from evenhand.core import phrases
from evenhand.evidence.verdicts import HIGHER, LOWER
from evenhand.publishing.disclosure import OBSERVED, OTHERS, PLUS_OTHERS, is_unknown
from evenhand.publishing.edition import RULE, Heading, Tables
from evenhand.publishing.over_time import observed_averages
from evenhand.publishing.pages.sections import followed, merged_averages, not_held_equal, rows_voice
from evenhand.report.rows import readers_averages
from evenhand.report.telling.headline import NAMES, headline
from evenhand.report.telling.over_time import trend_sentences
from evenhand.report.telling.voice import Voice

NOTHING = "No overall gap can be published without risk to the people counted."


def _told(voice: Voice, sizes: pd.Series, gaps: pd.DataFrame, *places: pd.DataFrame) -> list[str]:
    """Observed gaps that settle nothing are not summed up.

    They are told for the groups with a clear overall gap, or else for the largest.
    """
    if len(sizes) != 2 or any(group == OTHERS or PLUS_OTHERS in group for group in sizes.index):
        gaps, *known = (rows[~rows.group.map(is_unknown).astype(bool)] for rows in (gaps, *places))
        places = tuple(known)
    judged, told = gaps.model != OBSERVED, []
    clear = gaps.group[(gaps.estimand == "total") & gaps.verdict.isin([LOWER, HIGHER])]
    for _, rows in gaps[~judged].groupby("estimand", sort=False):
        if rows.verdict.isin([LOWER, HIGHER]).any() or (len(rows) == 1 and all(rows.verdict)):
            judged[rows.index] = True
        else:
            each = sorted(rows.itertuples(), key=lambda row: -sizes.fillna(0)[row.group])
            told += [row for row in each if row.group in set(clear)][:NAMES] or each[:1]
    return [*headline(voice, gaps[judged], *places), *map(voice.observed, told)]


def _unadjusted(heading: Heading, gaps: pd.DataFrame, voice: Voice) -> list[str]:
    """Alone, an overall gap would take the blame for what the full report puts down elsewhere."""
    if not heading.coarse or (gaps.estimand == "within").any():
        return []
    return [
        f"That does not allow for {not_held_equal(heading)}. The full report does, but its figure"
        " is withheld here to protect people in small counts."
    ]


def cycle_headline(heading: Heading, own: Tables, gaps: pd.DataFrame, voice: Voice) -> list[str]:
    strata = own["strata"].merge(own["counts"], on=["stratum", "group"])
    strata = strata.assign(raw=strata["mean"])
    parents = own["parents"].assign(stratum=own["parents"].parent)
    places = (strata[:0], strata) if heading.by_parent else (strata, parents)
    lines = _told(voice, own["rates"].set_index("group").trials, gaps, *places)
    lines += _unadjusted(heading, gaps, voice) * bool(lines)
    if not (gaps.estimand == "within").any():  # alone, an overall gap would take all the blame
        together = merged_averages(own).query("estimand == 'within'")
        lines += map(voice.observed, together.assign(group="all other").itertuples())
    names, noun = (strata.named != "").any(), rows_voice(heading, voice).words.stratum
    if names and (strata.model == OBSERVED).any() and not heading.coarse:
        lines.append(
            f"Only {voice.words.strata} whose counts can be shown are judged here, so the others"
            " are not cleared."
        )
    if heading.covariates and len(strata) and lines:
        lines.append(
            f"This copy clears no {noun}, and the full report may name more."
            if names
            else f"This copy neither names nor clears any {noun}."
        )
    return [*lines, *voice.among(heading.after)] if lines else [NOTHING]


def _comparable(sections: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [section for section in sections if section["heading"].rule == RULE]


def over_the_cycles(sections: list[dict[str, Any]]) -> dict[str, Any] | None:
    """What the cycles show together: the full report's figures, or else observed averages."""
    latest, sections = sections[0], followed(sections)
    span = [section["name"] for section in sections[::-1]]
    voice, fitted, history = latest["voice"], *map(latest["tables"].get, ("trends", "history"))
    if len(fitted):  # an earlier cycle may have left the data
        span = span[next((i for i, name in enumerate(span) if name in set(fitted["first"])), 0) :]
    used = [s for s in _comparable(sections) if s["name"] in span]
    if len(used) < 2:
        return None
    published = [
        s["gaps"].merge(s["rates"][["group", "trials"]])
        if s["heading"].covariates == latest["heading"].covariates
        else s["totals"].merge(s["rates"][["group", "trials"]])
        for s in used
        if s["voice"].config.interval == voice.config.interval
    ]
    rows = pd.concat([fitted, observed_averages(published)], ignore_index=True).fillna({"note": ""})
    rows = rows[
        ~rows.assign(group=rows.group.str.removesuffix(PLUS_OTHERS)).duplicated(
            ["group", "estimand", "measure"]
        )
    ]
    gaps = readers_averages(rows[rows.measure == "average"])
    sizes = pd.concat(s["rates"] for s in used).groupby("group").trials.sum()
    places = (
        history.assign(stratum=history[k]).query("stratum != ''") for k in ("stratum", "parent")
    )
    if not (lines := _told(voice, sizes, gaps, *places)):
        return None
    lines[0] = phrases.after(f"{voice.over(span)}:", lines[0])
    lines += _unadjusted(latest["heading"], gaps, voice)
    if (gaps[gaps.model == OBSERVED].cycles < len(span)).any():
        lines.append(f"An observed average leaves out {voice.words.cycles} with other settings.")
    given = {group.removesuffix(PLUS_OTHERS) for group in gaps.group}
    if {group.removesuffix(PLUS_OTHERS) for own in published for group in own.group} - given:
        lines.append(f"A group has no average here unless every {voice.words.cycle} shows its gap.")
    if ((gaps.model == OBSERVED) & (gaps.estimand == "within")).any():
        lines.append(
            f"An observed average within {voice.words.strata} leaves out the counts that are"
            " withheld. Those can be the most uneven, so the gap over everyone may be wider."
        )
    slopes = rows[rows.measure == "slope"]
    if len(judged := slopes[slopes.verdict != ""]):
        lines += trend_sentences(voice, judged, opened=False)
        told = set(zip(judged.group, judged.estimand, strict=True))
        kinds = ["total", *["within"] * (latest["stratified"] or latest["heading"].coarse)]
        if not told >= {(group, kind) for group in gaps.group for kind in kinds}:
            lines.append("That leaves out trends that are withheld here, or not judged.")
    elif slopes.empty:
        lines.append("The trend is withheld, as it leans on counts that are not published.")
    return {"lines": lines, "averages": gaps, "slopes": slopes, "span": span}


def opening_lines(sections: list[dict[str, Any]], together: dict[str, Any] | None) -> list[str]:
    latest = sections[0]
    if not together:
        words, several = latest["voice"].words, len(_comparable(followed(sections))) > 1
        missing = (
            f"There is no average over the {words.cycles}, as no gap is published alike in all"
            " of them. One that is withheld may be large."
        )
        return [*latest["headline"], *[missing] * several]
    first, *rest = latest["headline"]
    alone = f"In the latest {latest['voice'].words.cycle} alone ({latest['name']}):"
    rest = [
        line
        for line in rest
        if line not in _unadjusted(latest["heading"], together["averages"], latest["voice"])
    ]
    return [*together["lines"], " ".join([phrases.after(alone, first), *rest])]
