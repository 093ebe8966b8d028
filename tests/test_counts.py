import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from evenhand.core.counts import Counts
from support import make_counts


@given(
    arrays(int, (2, 6, 3), elements=st.integers(1, 50)),
    st.lists(st.sampled_from("xyz"), min_size=6, max_size=6),
)
def test_counts_add_up_over_any_factor_and_survive_their_table(cells, parents):
    counts = make_counts(cells[0], cells.sum(0)).model_copy(update={"factors": {"parent": parents}})
    table = counts.table()
    assert Counts.from_table(table[::-1]).model_dump() == counts.model_dump()
    sums = table.groupby(["parent", "group"]).trials.sum().unstack()
    assert counts.by("parent").strata == list(sums.index)
    assert np.array_equal(counts.by("parent").n, sums)
    assert counts.overall().successes == [cells[0].sum(0).tolist()]
