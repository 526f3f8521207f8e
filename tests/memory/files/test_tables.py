"""Quotes in TSV files, and Markdown tables."""

import pytest

from memory_bandit import InputError
from memory_bandit.common.records import table_records


def texts(table):
    return [(line, row["text"].strip()) for line, row in table_records(table, ["text"])]


@pytest.mark.parametrize(
    ("rows", "wanted"),
    [
        ('A\t"open\nB\ttwo\n', [(2, '"open'), (3, "two")]),
        ('A\t"open\nB\ta "b" c\n', [(2, '"open'), (3, 'a "b" c')]),
        ('A\t"Hot" tea\n\nB\t"Yes"\n', [(2, '"Hot" tea'), (4, '"Yes"')]),
        ('A\t"one\n""two"""\nB\t"a\tb"\n', [(2, 'one\n"two"'), (4, "a\tb")]),
        ('A\t"if a:\n\tb\nc"\n', [(2, "if a:\n\tb\nc")]),
    ],
)
def test_a_tsv_is_read_whether_it_quotes_its_cells_or_not(rows, wanted):
    assert texts(f"title\ttext\n{rows}") == wanted


@pytest.mark.parametrize(
    ("table", "says"),
    [
        ('title\ttext\nA\tone\nB\t"open\n\nC\ttwo\nD\tit is 5"\n', "3: a quote takes in"),
        ('text\ttitle\n"open\tA\nit is 5"\tB\n', "2: a quote takes in"),
        ('title\ttext\ttags\nA\t"open\nB\tit is 5"\n', "2: a quote takes in"),
        ('title\ttext\nA\t"one\ntwo"\nB\t"Hot" tea\n', '4: .* a cell that opens with "'),
        ('title,text\nA,one\nB,"open\nC,two\n', '3: .* a cell that opens with "'),
        ("| title | text |\n|---|---|\n| A | a | b |\n", r"3: more cells .* as \\\|"),
    ],
)
def test_a_row_in_doubt_is_refused_with_its_line(table, says):
    with pytest.raises(InputError, match=f"^{says}"):
        texts(table)


@pytest.mark.parametrize(
    "layout",
    [
        "| title | text |\n|---|---|\n| A | {} |\n",
        "| title | text |\n| :-- | :-: |\n| A | {}\n",
        "title | text\n--- | ---\nA | {}",
    ],
)
@pytest.mark.parametrize("text", ["one", '"Hot" tea', "a | b", "C:\\docs\\", "-"])
def test_a_markdown_table(layout, text):
    assert texts(layout.format(text.replace("|", "\\|"))) == [(3, text)]


def test_a_code_fence_around_a_table_is_no_row():
    assert texts("```csv\ntext,title\none,A\n```\n") == [(3, "one")]
