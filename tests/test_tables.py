import csv

from hypothesis import given
from hypothesis import strategies as st

from evenhand.core.labels import slug, tidy
from evenhand.storage.tables import read_table, write_table

AWKWARD = ["=1+1", "+x", "-2+3", "@SUM(A1)", "'quoted", "NA", "None", "010", "a,b", '"', "../a", ""]
labels = st.sampled_from(AWKWARD) | st.text(
    st.characters(exclude_categories=["Cs"]), max_size=8
).map(tidy)


@given(st.lists(labels, min_size=1, max_size=6))
def test_labels_come_back_as_written_and_never_start_a_formula(tmp_path_factory, groups):
    path = tmp_path_factory.mktemp("tables") / "counts.csv"
    write_table([{"group": group, "trials": 1} for group in groups], path)
    assert list(read_table(path).group) == groups
    with path.open(newline="") as file:
        assert not any(cell.startswith(tuple("=+-@")) for row in csv.reader(file) for cell in row)


@given(labels, labels)
def test_file_names_are_safe_and_distinct(first, second):
    assert slug(first).replace("-", "").replace("_", "").isalnum()
    assert (slug(first) == slug(second)) == (first == second)
