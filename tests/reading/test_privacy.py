"""No name or id in the config or the data reaches what the results keep."""

import pytest

from evenhand.config.loading import config_text, load_config
from evenhand.reading.study import Audit
from support import COUNTS, ROWS

# Each person has enough rows to pass for a department.
PEOPLE = "id,name,level,dept,group,decision\n" + "".join(
    f"{770000 + i % 9},Zed-{i % 9},{'UG' if i % 7 else 'PG'},{'AB'[i % 2]},{'fm'[i % 5 > 1]},"
    f"{'in' if i % 11 < 4 else 'out'}\n"
    for i in range(180)
)
STRAY = "770001,Zed-1,UG,Zed-1,f,in\n" * 12


def kept(folder):
    """The stored config and reading, from which every other result is made."""
    audit, stored = folder.audit(), folder.path / "stored.yaml"
    stored.write_text(config_text(audit.resolved_config))
    # A rerun from the stored config must store the same again.
    again = Audit(load_config(stored), audit.reading)
    assert config_text(again.resolved_config) == stored.read_text()
    return stored.read_text() + audit.reading.model_dump_json()


@pytest.mark.parametrize("person", [{}, {"person": "id", "duplicates": "keep"}])
@pytest.mark.parametrize(
    ("extra", "settings"),
    [
        ("", {"drop": {"name": "Zed-3", "id": ["770004"]}}),
        ("", {"keep": {"name": [f"Zed-{i}" for i in range(7)]}}),
        (STRAY, {"drop": {"dept": "Zed-1"}}),
        (STRAY, {"rename": {"dept": {"Zed-1": "A", "Zed-2": "B"}}}),
        (STRAY.replace("Zed-1,f", "A,Zed-1"), {"drop": {"name": "Zed-1"}}),
        (STRAY + STRAY.replace("Zed", "ZED"), {"drop": {"name": "Zed-1"}}),
        ("", {"not_totals": {"name": "Zed-5"}}),
        ("770001,Zed-1,UG,A,f,ask Zed-1\n", {"ignore": "ask Zed-1"}),
    ],
)
def test_nobody_is_named(folder, extra, settings, person):
    text = kept(folder.write(PEOPLE + extra, ROWS | settings | person)).lower()
    assert "zed-" not in text and "77000" not in text


def test_nobody_is_named_through_counts_or_a_population(folder):
    text = "dept,tutor,group,yes,n\nA,Zed-1,f,4,30\nA,Zed-2,f,9,41\nA,Zed-2,m,7,25\n"
    population = {"path": "data.csv", "weight": "n", "drop": {"tutor": "Zed-1"}}
    folder.write(text, COUNTS | {"keep": {"tutor": "Zed-2"}}, populations={"p": population})
    assert "Zed-" not in kept(folder)


def test_what_names_nobody_is_shown(folder):
    settings = {"keep": {"level": "UG", "dept": "A"}, "rename": {"group": {"f": "Women"}}}
    data = folder.write(PEOPLE, ROWS | settings).audit().resolved_config.data
    assert (data.keep["dept"], data.rename) == (["A"], settings["rename"])
    assert data.keep["level"] != ["UG"]
    audit = folder.write(PEOPLE, ROWS | settings | {"impersonal": "level"}).audit()
    assert audit.resolved_config.data.keep["level"] == ["UG"]


def test_nobody_is_named_through_a_characteristic_or_an_outcome(folder):
    target = {"path": "data.csv", "drop": {"name": "Zed-5"}}
    decided = {"outcome": "decision", "success": "in", "failure": "out", "ignore": "ask Zed-1"}
    data = {
        "stratum": "dept",
        "characteristics": {
            "sex": {"group": "group", "drop": {"name": "Zed-3"}, "populations": {"p": target}},
            "level": {"group": "level", "keep": {"group": ["f", "m", "Zed-6"]}},
        },
        "outcomes": {
            "taken": decided | {"drop": {"id": "770004"}, "keep": {"level": ["UG", "PG"]}},
            "refused": decided | {"success": "out", "failure": "in"},
        },
    }
    extra = "770001,Zed-1,UG,A,f,ask Zed-1\n"
    text = kept(folder.write(PEOPLE + extra, data))
    assert "zed-" not in text.lower() and "77000" not in text
    # These are groups of another question, so the results show them anyway.
    assert folder.audit().resolved_config.data.outcomes["taken"].keep == {"level": ["UG", "PG"]}
