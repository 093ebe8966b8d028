"""No cell of a workbook passes for blank, or for a count, that is not."""

from zipfile import ZipFile

import openpyxl
import pytest
import xlsxwriter

from evenhand.core.errors import InputError
from support import COUNTS

TABLE = [
    ["dept", "group", "yes", "n"],
    ["A", "f", 11, 40],
    ["A", "m", 23, 52],
    ["B", "f", 31, 77],
    ["B", "m", 6, 95],
]
CELLS = {(dept, group): (y, n) for dept, group, y, n in TABLE[1:]}


def workbook(folder, cells, merged=(), **settings):
    folder.write(None, COUNTS | {"blank": "zero"} | settings, "data.xlsx")
    book = openpyxl.Workbook()
    for row in TABLE:
        book.active.append(row)
    for name, value in cells.items():
        book.active[name] = value
    for span in merged:
        book.active.merge_cells(span)
    book.save(folder.path / "data.xlsx")
    return folder


@pytest.mark.parametrize(
    ("cells", "merged", "message"),
    [
        ({"C3": "#DIV/0!"}, [], r"(?s)spreadsheet's error.*cell C3"),
        ({"C5": "#REF!", "D5": "#REF!"}, [], r"(?s)cell C5.*cell D5"),
        ({"B2": "#N/A"}, [], "cell B2"),
        ({"C4": "=30+1", "D4": "=70+7"}, [], r"(?s)never calculated.*cell C4.*cell D4"),
        ({f"{column}6": "=Z1" for column in "ABCD"}, [], "cell A6"),
        ({}, ["C2:C3"], r"(?s)merged count.*cell C3"),
        ({}, ["C2:D2"], r"(?s)merged count.*cell D2"),
    ],
)
def test_a_broken_cell_is_refused_by_name(folder, cells, merged, message):
    with pytest.raises(InputError, match=message):
        workbook(folder, cells, merged).study()


def test_a_broken_cell_is_not_filtered_out_in_silence(folder):
    with pytest.raises(InputError, match="cell A5"):
        workbook(folder, {"A5": "#REF!"}, keep={"dept": ["A", "B"]}).study()


@pytest.mark.parametrize("error", ["#NV", "#BEZUG!", "#¡VALOR!", "#N/D", "Err:502", "########"])
def test_an_error_in_another_language_is_no_department(folder, error):
    folder.write(f"dept,group,yes,n\n#1,f,3,9\n#1,m,4,8\n{error},f,5,11\n")
    with pytest.raises(InputError, match=r"(?s)spreadsheet's error.*row 4"):
        folder.study()


def test_an_error_is_harmless_where_unused_or_renamed(folder):
    assert workbook(folder, {"E1": "rate", "E2": "#DIV/0!", "E3": "=C3/D3"}).cells() == CELLS
    assert workbook(folder, {"B2": "#N/A"}, rename={"group": {"#N/A": "f"}}).cells() == CELLS


def test_a_merged_label_belongs_to_each_of_its_rows(folder):
    assert workbook(folder, {}, ["A2:A3", "A4:A5"]).cells() == CELLS
    numbers = {"A2": 2023, "A4": 2024, "B2": 1, "B3": 2, "B4": 1, "B5": 2}  # no word in any row
    years = workbook(folder, numbers, ["A2:A3", "A4:A5"], stratum=[], cycle="dept")
    found = {counts.cycle: counts.trials for counts in years.study().fitted}
    assert found == {"2023": [[40, 52]], "2024": [[77, 95]]}


def test_a_stored_value_is_read_and_a_placeholder_is_not(folder):
    def write(value):
        folder.write(None, COUNTS, "data.xlsx")
        with xlsxwriter.Workbook(folder.path / "data.xlsx") as book:
            sheet = book.add_worksheet()
            for index, row in enumerate(TABLE):
                sheet.write_row(index, 0, row)
            sheet.write_formula("C2", "=5+6", value=value)
        return folder

    assert write(11).cells() == CELLS
    with pytest.raises(InputError, match=r"(?s)never calculated.*cell C2"):
        write(0).study()


def test_a_merged_label_in_an_ods_file(folder):
    def cell(text, span=""):
        return f'<table:table-cell office:value-type="string"{span}><text:p>{text}</text:p></table:table-cell>'  # noqa: E501

    rows = [list(map(cell, row)) for row in TABLE]
    rows[3][0] = cell("B", ' table:number-rows-spanned="2"')
    rows[4][0] = "<table:covered-table-cell/>"
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    folder.write(None, COUNTS, "data.ods")
    with ZipFile(folder.path / "data.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert folder.cells() == CELLS
