from evenhand.publishing.confirm import confirm_public
from support import evenhand


def test_a_forged_public_table_is_found(example_copy):
    evenhand("publish", example_copy)
    assert confirm_public(example_copy.results) == []
    table = example_copy.results / "public/tables/contrasts.csv"
    table.write_text(table.read_text().replace("lower\n", "negligible\n"))
    assert confirm_public(example_copy.results) == [
        "differs when rebuilt: public/tables/contrasts.csv"
    ]
