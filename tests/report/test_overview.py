"""The overview of a simulated audit whose gaps are all in its first year."""

import re
from dataclasses import replace
from itertools import product

import pandas as pd
import pytest

from evenhand.report.results import AuditResults
from evenhand.report.telling.answers import latest
from evenhand.report.telling.audit_answers import audit_answers
from evenhand.report.telling.audit_story import AuditStory
from evenhand.report.telling.stages import at_which_stage
from support import evenhand

FACULTIES = {"Law": "Social", "Economics": "Social", "Politics": "Social", "Music": "Arts"}


@pytest.fixture(scope="module")
def whole(once):
    """Law shortlists fewer Asian applicants, and makes far fewer offers to Black ones."""

    def build(folder):
        lines = ["year,faculty,dept,ethnicity,n,shortlisted,offered"]
        sizes = {"White": 4000, "Asian": 2000, "Black": 200}
        for year, dept, group in product((2023, 2024), FACULTIES, sizes):
            unfair = group if (year, dept) == (2023, "Law") else ""
            listed = round(sizes[group] * (0.38 if unfair == "Asian" else 0.5))
            offered = round(listed * (0.02 if unfair == "Black" else 0.8))
            lines.append(
                f"{year},{FACULTIES[dept]},{dept},{group},{sizes[group]},{listed},{offered}"
            )
        outcomes = {
            "shortlisted": {"successes": "shortlisted", "trials": "n"},
            "offered": {"after": "shortlisted", "successes": "offered"},
        }
        data = {"cycle": "year", "parent": "faculty", "stratum": "dept", "group": "ethnicity"}
        folder.write("\n".join(lines), data | {"outcomes": outcomes}, reference="White")
        evenhand("run", folder, "--", "results/findings.txt")

    return AuditStory(AuditResults(once("one unfair department", build).results))


def answer(whole, name):
    every = audit_answers(whole.attention, whole.every_funnel, in_full=False)
    return [str(line) for own in every if own.name == name for line in own.lines]


def test_the_stages_are_told_over_all_the_cycles_though_the_latest_is_fair(whole):
    [said] = answer(whole, "stage")
    assert said.startswith(
        "- By ethnicity (shortlisted → offered): Over the 2 cycles from 2023 to 2024, for Asian"
        " applicants, the share who get through is lower at “shortlisted” (about 19"
    )  # 240 fewer are shortlisted, of whom 80% would have had an offer
    over_time, latest_alone = whole.every_funnel
    assert said.endswith("There is also a gap for Black applicants, at “offered”.")
    assert over_time.counts["offered"]["Black"] == (7 * 80 + 2, 800)
    [line] = at_which_stage([latest_alone])
    assert line.said == "In 2024 alone, no group has a clear gap at any stage."


def test_one_cycles_stages_are_told_too_where_they_are_news(whole):
    unfair, fair = whole.every_funnel
    lines = at_which_stage([replace(fair, cycles=unfair.cycles), replace(unfair, cycles=["2024"])])
    assert [line.said[:35] for line in lines] == ["In 2024 alone, for Asian applicants"]


@pytest.mark.parametrize(("moved", "lines"), [(set(), 1), ({"Black"}, 2)])
def test_a_cycle_that_repeats_the_average_is_told_only_if_a_gap_has_moved(whole, moved, lines):
    over_time = whole.every_funnel[0]
    said = at_which_stage([over_time, replace(over_time, cycles=["2024"], moved=moved)])
    assert len(said) == lines
    assert said[-1].said.startswith("In 2024 alone, for Black") == bool(moved)


def test_the_stages_of_an_only_cycle_name_none(whole):
    [line] = at_which_stage([replace(whole.every_funnel[1], is_dated=False)])
    assert line.said == "No group has a clear gap at any stage."


def test_a_department_comes_before_the_faculty_whose_gap_it_makes(whole):
    law, social = (line for line in answer(whole, "where") if line.startswith("- "))
    assert (law[:6], social[:9]) == ("- Law:", "- Social:")
    assert "That gap comes from Law" in social


@pytest.mark.parametrize("step", [1, -1])
def test_a_place_tells_its_strongest_finding_whichever_question_leads(whole, monkeypatch, step):
    monkeypatch.setattr(whole.attention, "first", whole.attention.first[::step])
    assert (
        "- Law: The share offered is lower for Black applicants, by 39.0 points."
        " It is named in 1 more question."
    ) in answer(whole, "where")


def test_no_comparison_leaves_a_group_out(whole):
    lines = answer(whole, "attention")
    assert len(lines) == 2
    for line in lines:
        averages = re.split("[Tt]he number (?:offered|shortlisted)|But an average", line)[0]
        for part in re.split("Within (?:the same )?units", averages, maxsplit=1):
            assert ("Asian" in part, "Black" in part) == (True, True), part
    for story in whole.stories.values():
        assert {"Asian", "Black"} <= set(" ".join(latest(story)[:2]).split())


def test_the_headline_gives_a_group_its_noun(whole):
    assert whole.attention.headline.endswith("(by ethnicity), which is lower for Asian applicants.")


def test_the_headline_is_no_surer_of_a_change_than_its_row(whole, monkeypatch):
    row = {"verdict": "undetermined", "sign": "probably lower", "direction": "widening"}
    for number, story in enumerate(whole.stories.values()):
        monkeypatch.setattr(story, "moved", [pd.DataFrame([row])[:number]])
        monkeypatch.setattr(story, "alarm", ["It has."] * number)
    assert whole.attention.alarm == [
        "In the share offered (by ethnicity), a gap has probably widened, so its average misleads."
    ]
    assert whole.attention.headline.startswith("Each of the 2 questions shows a gap.")


def test_a_widespread_gap_is_told_with_its_way(whole, monkeypatch):
    ways = {"Asian": "higher", "Black": "lower"}
    monkeypatch.setattr("evenhand.report.telling.audit_answers.widespread_ways", lambda *_: ways)
    said = answer(whole, "where")[0]
    assert "offered is higher for Asian applicants; the share offered is lower for Black" in said


def test_a_gap_in_most_faculties_is_not_said_to_be_in_most_departments(folder):
    """Each faculty has one unfair department in three."""
    lines = ["faculty,department,gender,n,listed,offered"]
    for faculty, place, group in product("ABCDE", range(3), ("men", "women")):
        listed = 45 if (place, group) == (0, "women") else 80
        lines.append(f"{faculty},{faculty}{place},{group},160,{listed},{listed // 2}")
    outcomes = {
        "listed": {"successes": "listed", "trials": "n"},
        "offered": {"successes": "offered", "after": "listed"},
    }
    data = {"group": "gender", "stratum": "department", "parent": "faculty", "outcomes": outcomes}
    folder.write(
        "\n".join(lines),
        data,
        reference="men",
        words={"strata": "departments", "parents": "faculties"},
    ).tables()
    said = answer(AuditStory(AuditResults(folder.results)), "where")[0]
    assert said.startswith("One gap is widespread: in most faculties, the share listed is lower")


def test_a_gap_in_a_partly_decided_year_is_told_first_and_under_its_own_year(folder):
    """In 2024 alone, women get fewer offers. A quarter of the offers there have no reply yet."""
    lines = ["year,gender,n,offered,replied,enrolled"]
    for year, group in product((2022, 2023, 2024), ("men", "women")):
        offered = 400 if (year, group) == (2024, "women") else 800
        replied = offered * 3 // 4 if year == 2024 else offered
        enrolled = replied // (5 if offered == 400 else 2)
        lines.append(f"{year},{group},2000,{offered},{replied},{enrolled}")
    outcomes = {
        "offered": {"successes": "offered", "trials": "n"},
        "enrolled": {"after": "offered", "successes": "enrolled", "trials": "replied"},
    }
    data = {"cycle": "year", "group": "gender", "outcomes": outcomes}
    folder.write("\n".join(lines), data, reference="men").tables()
    whole = AuditStory(AuditResults(folder.results))
    [enrolled] = (line for line in answer(whole, "attention") if line.startswith("- enrolled"))
    assert re.search(
        r"2024: Cycle 2024 is only partly.*(29|30)\.\d points lower.*about (89|9\d) fewer", enrolled
    )
    assert enrolled.index("lower") < enrolled.index("from 2022 to 2023: overall")
    [stage] = answer(whole, "stage")
    assert "In 2024 alone, for women, the share who get through is lower at “offered”" in stage
    over_time = folder.table("stages").query("cycle == '(over time)'")
    assert (set(over_time["last"]), set(over_time.own_q)) == ({"2023"}, {1})


@pytest.mark.long
def test_a_department_that_turns_unfair_is_named_though_its_history_is_not(folder):
    """Art has always hired fewer women. Law hired more of them, until 2024."""
    lines = ["year,dept,gender,n,hired,kept"]
    for year, dept in product((2023, 2024), ("Art", "Law", "Music")):
        women = {"Art": 100, "Law": 140 if year == 2024 else 260}.get(dept, 200)
        lines += [f"{year},{dept},men,400,200,200", f"{year},{dept},women,400,{women},200"]
    outcomes = {name: {"successes": name, "trials": "n"} for name in ("hired", "kept")}
    data = {"cycle": "year", "stratum": "dept", "group": "gender", "outcomes": outcomes}
    folder.write("\n".join(lines), data, reference="men").tables()
    art, law, _ = answer(AuditStory(AuditResults(folder.results)), "where")
    assert (art[:6], law) == ("- Art:", "Named in 2024 alone: Law.")
