"""`report.html`: gather its words, pictures and rows, and fill the template."""

from pathlib import Path

import pandas as pd

from evenhand.core.labels import COMBINED
from evenhand.evidence import claims
from evenhand.models import FAMILIES
from evenhand.report.gallery import Gallery
from evenhand.report.rendering import render
from evenhand.report.results import Results
from evenhand.report.story import Story

GROUPS_PICTURED = 8
ROWS_SHOWN = 12


def _strata_rows(results: Results, story: Story) -> list[list[str]]:
    """Every row of the searchable table, as text, with its verdict's tone last."""
    cells = results.rows("small_samples")
    names = zip(cells.stratum, cells.group, strict=True)
    tallies = dict(zip(names, map("{:,}/{:,}".format, cells.successes, cells.trials), strict=True))
    return [
        [
            row.stratum,
            row.group,
            *(tallies.get((row.stratum, group), "–") for group in (row.group, row.reference)),
            story.estimate(row),
            story.span(row),
            story.finding(row.verdict, named=row.named),
            story.tone(row.verdict, named=row.named),
        ]
        for row in results.strata_by_concern.itertuples()
    ]


def _small_cells(results: Results) -> pd.DataFrame:
    """Where flag and model disagree first, then the smallest cells of five or more."""
    cells = results.rows("small_samples").query("verdict != ''")
    cells = cells.assign(agree=cells.disagreement == "", tiny=cells.trials < 5)
    return cells.sort_values(["agree", "tiny", "trials"], kind="stable")


def _disagreement(cell: pd.Series, story: Story) -> str:
    """Why an index and the model can differ, told through one cell."""
    where = f" in {story.place(cell.stratum)}" if cell.stratum else ""
    moves = [f"{v:.2f}" for v in (cell.disparity_one_fewer, cell.disparity_one_more) if pd.notna(v)]
    swing = ""
    if pd.notna(cell.disparity_index) and moves:
        swing = (
            f" The disparity index is {cell.disparity_index:.2f}; one person's result would make it"
            f" {' or '.join(moves)}."
        )
    groups = story.who(cell.group), story.who(story.reference)
    clause = claims.gap_clause(story.share, *groups, cell.verdict, cell.sign)
    return (
        f"Take {groups[0]}{where}: {cell.successes:,} of {cell.trials:,}.{swing} On these counts"
        f" alone, {clause}."
    )


def report_page(results: Results, versions: dict[str, str], figures: Path) -> str:
    story = Story(results)
    gallery, groups = Gallery(results, story, figures), results.groups(results.latest)
    small = _small_cells(results)
    earlier = results.fitted[-2::-1] + [c for c in results["cycles"].cycle if c == COMBINED]
    return render(
        "report.html",
        results=results,
        config=results.config,
        words=results.words,
        story=story,
        families=FAMILIES,
        pictures={g: gallery.of_group(g, g == groups[0]) for g in groups[:GROUPS_PICTURED]},
        unpictured=len(groups[GROUPS_PICTURED:]),
        strata_rows=_strata_rows(results, story) if results.stratified else [],
        small=small,
        small_picture=gallery.small_cell(small.iloc[0]),
        small_example=_disagreement(small.iloc[0], story),
        earlier=earlier,
        review=gallery.for_reviewer(),
        versions=versions,
        inputs=results.audit.reading.inputs,
        shown=ROWS_SHOWN,
    )
