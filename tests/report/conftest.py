import csv
import io

import pytest

from support import COUNTS, evenhand

GROUPS = ["plain", "<script>alert(1)</script>", "=1+1", "$x_1$", "../a"]


@pytest.fixture(scope="session")
def awkward(once):
    """Labels that are code somewhere, in 16 strata and two cycles, with yes as the bad outcome."""

    def build(folder):
        text = io.StringIO()
        rows = [["year", "dept", "group", "yes", "n"]]
        for cycle in ("../a", "=2"):
            for d, dept in enumerate(
                [*GROUPS, "</script>", "中文系", *(f"Dept {i}" for i in range(9))]
            ):
                for g, group in enumerate(GROUPS):
                    rows.append(
                        [cycle, dept, group, d + 5 + (25 + (d == 6)) * (g == 2), 60]
                        if d or not g
                        else [cycle, dept, group, 1, 3]
                    )
        csv.writer(text).writerows(rows)
        words = {"people": "students", "success": "dismissed", "stratum": "course"}
        folder.write(
            text.getvalue(),
            COUNTS | {"cycle": "year", "cycle_order": ["../a", "=2"]},
            title="<b>T</b>",
            adverse=True,
            words=words,
        )
        evenhand("run", folder)
        evenhand("publish", folder)

    return once("awkward", build)
