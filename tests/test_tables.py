import pytest
from hypothesis import given
from hypothesis import strategies as st

from targman.errors import UserError
from targman.tables import format_table, parse_table

ROWS = [["RUT 1:1", 'He said, "go"'], ["RUT 1:2", "ܐܒ"]]


def parse(text):
    return parse_table(text, "t.tsv", lambda names: "ref" in names and "text" in names, "ref, text")


@pytest.mark.parametrize(
    "text",
    [
        'ref\ttext\nRUT 1:1\tHe said, "go"\nRUT 1:2\tܐܒ\n',
        'ref\ttext\nRUT 1:1\t"He said, ""go"""\nRUT 1:2\tܐܒ\n',
        'Ruth, my copy\n\nREF,Text\nRUT 1:1,"He said, ""go"""\n,\n\nRUT 1:2, ܐܒ',
        'sep=;\n"ref";"text";\n"RUT 1:1";"He said, ""go""";\nref;text\nRUT 1:2;ܐܒ;\n',
        '\tref\ttext\n0\tRUT 1:1\t"He said,\n""go"""\n1\tRUT 1:2\tܐܒ\n',
    ],
)
def test_tables_as_people_save_them(text):
    assert [row.cells for row in parse(text).rows] == ROWS


@pytest.mark.parametrize("cells", [['"Go."', "b"], ['"Go', 'and stay."'], ['"a" and "b"', '"']])
def test_quotation_marks_in_prose_are_text(cells):
    text = "ref\ttext\n" + "".join(f"{n}\t{cell}\n" for n, cell in enumerate(cells))
    assert parse(text).column("text") == cells


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the file is empty"),
        ("a\tb\n", "line 1: no header found"),
        ("ref\ttext\tText\n", "two columns are named 'text'"),
        ("title\nref,text\n1,a\n2,b,c\n", "line 4: 3 cells under a header of 2"),
        ('ref,text\n1,a\n2,"b\n3,c\n', "line 3: broken quoting"),
        ("ref\ttext\n1\t" + "a" * 2**21, "line 2: longer than the limit"),
    ],
    ids=range(6),
)
def test_faults_name_the_line(text, message):
    with pytest.raises(UserError, match=message):
        parse(text)


@given(st.lists(st.text('a", ;|', min_size=1).map(str.strip).filter(bool), max_size=6))
def test_any_text_survives_a_round_trip(texts):
    rows = [[str(number), text] for number, text in enumerate(texts)]
    assert [row.cells for row in parse(format_table(["ref", "text"], rows)).rows] == rows
