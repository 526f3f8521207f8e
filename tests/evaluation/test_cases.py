import pytest

from memory_bandit.errors import InputError
from memory_bandit.evaluation.cases import Case, read_cases

WANTED = [(("熊は, どこ?",), ("北",)), (("6 × 7",), ("42",))]
LINES = (
    '{"input": "熊は, どこ?", "expected": "北"}\n\n{"Input": "6 × 7", "EXPECTED": 42, "id": 1}\n'
)
TABLES = [
    'input,expected\n"熊は, どこ?",北\n6 × 7,42\n',
    "My cases\n\nid;Expected ;INPUT\n1;北;熊は, どこ?\n;;\n2;42;6 × 7;\n",
    "input\texpected\n熊は, どこ?\t北\n6 × 7\t42",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
@pytest.mark.parametrize(("name", "text"), [("a.jsonl", LINES), *(("a.CSV", t) for t in TABLES)])
def test_files_as_people_save_them(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    cases = read_cases(tmp_path / name, encoding if encoding == "cp932" else None)
    assert [(case.messages, case.expected) for case in cases] == WANTED


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", "\n", "holds no case"),
        ("a.jsonl", LINES + "{oops", r"a.jsonl:4: not valid JSON"),
        ("a.jsonl", "[" * 100_000, ":1: not valid JSON"),
        ("a.jsonl", "[1]", ":1: a case is"),
        ("a.jsonl", '{"input": "a", "answer": "b"}', ":1: `expected` must be text"),
        ("a.jsonl", '{"input": ["a", " "], "expected": "b"}', ":1: `input` must be text"),
        ("a.jsonl", LINES * 2, ":4: the input repeats that of line 1"),
        ("a.csv", "question,answer\na,b", "no header names"),
        ("a.csv", "input,expected,input\na,b,c", "each name one column"),
        ("a.csv", 'input,expected\n"a\nb",c\nHow much?,9,700', ":4: more cells than columns"),
        ("a.csv", 'input,expected\na,"b\nc,d\n', ":2: unexpected end"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, name, text, message):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_cases(tmp_path / name)


@pytest.mark.parametrize(
    ("expected", "reply", "right"),
    [
        ("Paris", "It is PARIS.", True),
        ("new york", "New\nYork", True),
        ("9700", "答えは９,７００円です", True),
        ("9,700", "9700.00 yen", True),
        ("東京", "首都は東京です", True),
        ("Rex", "名前はRexです", True),
        ("4", "2-4.", True),
        ("c++", "Use C++.", True),
        ("4", "42, 14, 4.5, 0.4, -4 or 4,000", False),
        ("no", "I know nothing", False),
        ("caf", "café", False),
        ("a", None, False),
    ],
)
def test_an_answer_must_hold_what_is_expected_as_a_whole(expected, reply, right):
    assert Case(("?",), ("something else", expected)).accepts(reply) is right


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '[\n {"input": "\\"Hi\\" there",\n  "expected": 1.50}\n]'),
        ("a.txt", 'input\texpected\r\n"""Hi"" there"\t1.50\r\n'),
        ("a.tsv", 'input\texpected\n"Hi" there\t1.50\n'),
        ("a.md", '| input | expected |\n|---|--:|\n| "Hi" there | 1.50 |\n'),
    ],
)
def test_an_array_excels_unicode_text_and_a_cell_that_opens_with_a_quote(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode("utf-16"))
    [case] = read_cases(tmp_path / name)
    assert (case.messages, case.expected) == (('"Hi" there',), ("1.50",))
