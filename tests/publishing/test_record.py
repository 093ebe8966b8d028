import pytest

from evenhand.config.settings import Config
from evenhand.core.errors import EvenhandError
from evenhand.publishing.edition import Edition, Terms
from evenhand.publishing.record import Published, Record, bring_up_to_date
from support import COUNTS


def cycle(name, successes=40, division="year", hidden=0, outcome="", column="x", **settings):
    config = Config(data={"path": "data.csv", **COUNTS}, reference="men", **settings)
    tables = {"rates": {"successes": [successes]}, "changes": {"mean": [0.1]}}
    edition = Edition(cycle=name, settings=Terms.of(config), tables=tables, outcome=outcome)
    counts = f"{successes} {hidden}"
    return Published(edition=edition, counts=counts, division=division, columns=[column])


@pytest.mark.parametrize(
    ("revised", "reason"),
    [
        (cycle("2023", 45), "the data have changed"),
        (cycle("2023", hidden=1), "the data have changed"),
        (cycle("2023", publish={"min_cell": 20}), "the settings have changed"),
    ],
)
def test_a_revised_cycle_is_repeated_and_no_change_is_measured_from_it(revised, reason):
    today = [revised, cycle("2024", 50), cycle("2025", 60)]
    record, [remark] = bring_up_to_date(Record(cycles=[cycle("2023")]), today, [])
    assert record.cycles[0].edition.tables == cycle("2023").edition.tables
    assert [p.edition.repeated for p in record.cycles] == ["figures", "change", ""]
    assert ["changes" in p.edition.tables for p in record.cycles[1:]] == [False, True]
    assert f"'2023' ({reason}" in remark


def test_a_cycle_that_left_the_data_keeps_its_place_until_it_is_withdrawn():
    first = Record(cycles=[cycle("2021", 10), cycle("2022", 20), cycle("2023", 30)])
    today = [cycle("2022", 20), cycle("2024", 50)]
    record, _ = bring_up_to_date(first, today, [])
    assert [p.cycle for p in record.cycles] == ["2021", "2022", "2023", "2024"]
    record, _ = bring_up_to_date(record, today, ["2021"])
    assert [p.cycle for p in record.cycles] == ["2022", "2023", "2024"]
    assert [p.edition.tables for p in record.replaced] == [cycle("2021", 10).edition.tables]
    with pytest.raises(EvenhandError, match="'2042', which is no cycle"):
        bring_up_to_date(record, today, ["2042"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("all", cycle("2023", 41)),
        ("2023", cycle("2023/24", 41)),
        ("2023", cycle("AY24")),
        ("Fall 23", cycle("2024", 90, division="academic year")),
    ],
)
def test_the_same_people_under_a_new_name_need_a_request(old, new):
    with pytest.raises(EvenhandError, match="may count the same people"):
        bring_up_to_date(Record(cycles=[cycle(old)]), [new], [])
    assert bring_up_to_date(Record(cycles=[cycle(old)]), [new], [old])[0].cycles == [new]


@pytest.mark.parametrize(
    ("today", "joins"),
    [
        ([cycle("2023", outcome="listed")], True),
        ([cycle("2023", outcome="listed", hidden=1)], False),
        ([], False),
    ],
    ids=["unchanged", "revised", "removed"],
)
def test_a_new_question_joins_an_old_cycle_only_beside_its_very_counts(today, joins):
    first = Record(cycles=[cycle("2023", outcome="listed")])
    today = [*today, cycle("2023", 20, outcome="offered"), cycle("2024", 25, outcome="offered")]
    record, remarks = bring_up_to_date(first, today, [])
    tables = {(p.edition.outcome, p.cycle): p.edition.tables for p in record.cycles}
    assert tables["listed", "2023"] == first.cycles[0].edition.tables
    assert bool(tables["offered", "2023"]) == ("changes" in tables["offered", "2024"]) == joins
    assert joins or "New questions are withheld from '2023'" in remarks[0]
    assert bring_up_to_date(record, today, [])[0] == record
    assert bring_up_to_date(record, today, ["2023", "2024"])[0].cycles == today


def test_a_new_question_may_not_divide_published_decisions_into_other_cycles():
    first = Record(cycles=[cycle("2023", outcome="listed")])
    with pytest.raises(EvenhandError, match="may count the same people"):
        bring_up_to_date(first, [cycle("Fall", 20, "term", outcome="by term")], [])
    assert bring_up_to_date(first, [cycle("Fall", 20, "term", outcome="maths", column="y")], [])
