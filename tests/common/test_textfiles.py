from random import Random

import pytest

from memory_bandit.common.files import read_text
from memory_bandit.errors import InputError

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
TURKISH = "Ürünler otuz gün içinde iade edilebilir. Fişinizi saklayın ve mağazaya başvurun.\n"
LONG_ASCII = "Nothing but plain letters here.\n" * 10_000
LEGACY = [
    *((text, "cp1252") for text in ("Le délai général", "It’s “5 €”", "Größe", "Œuvre d’été")),
    ("name: 熊と剣\nlang: ja\n", "cp932"),
    ("会議は10～12時です。資料は C:\\docs\\~draft にあります。", "cp932"),
    ("返品は三十日以内に受け付けます。", "euc_jp"),
    ("退货政策：三十天内可以退货。", "gbk"),
    ("반품은 삼십일 이내에 가능합니다.", "cp949"),
    ("Zażółć gęślą jaźń.", "cp1250"),
    *(("Возврат в течение тридцати дней.", name) for name in ("cp1251", "cp866", "koi8-r")),
    *((TURKISH, name) for name in ("cp1254", "cp857")),
    ("The café opens at nine.", "cp437"),
    ("Die Rückgabe ist für dreißig Tage möglich.", "cp850"),
]


@pytest.fixture
def read(tmp_path):
    def read(data, encoding=None):
        (tmp_path / "file").write_bytes(data)
        return read_text(tmp_path / "file", 1_000_000, encoding)

    return read


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("text", ["name: 熊と剣\nlang: ja\n", "A café in Zürich, déjà vu.\n"])
def test_unicode_is_read_without_a_warning(read, caplog, text, encoding):
    assert read(text.replace("\n", "\r\n").encode(encoding)) == text
    assert not caplog.messages


@pytest.mark.parametrize(
    "text",
    [
        *("", "a", "é", "熊"),
        pytest.param(LONG_ASCII + "é", id="late"),
        "BMI is weight over height squared.",
        "ID3 tags name the artist.",
        "\x1b[31mred\x1b[0m",
        "end of file\x1a",
        '<meta charset="shift_jis"> C:\\docs',
        "+ZeVnLIqe-",
    ],
)
def test_valid_utf8_is_utf8_whatever_it_resembles(read, caplog, text):
    assert read(text.encode()) == text
    assert not caplog.messages


SHORT = [("½ cup of sugar", "cp1252"), ("東京", "cp932"), ("Łódź", "cp1250"), ("北京", "gbk")]


@pytest.mark.parametrize("before", ["", "title,text\nNote,", LONG_ASCII], ids=range(3))
@pytest.mark.parametrize(("text", "encoding"), LEGACY + SHORT)
def test_an_older_encoding_is_read_right_or_refused_with_the_cure(read, before, text, encoding):
    data = (before + text).replace("\n", "\r\n").encode(encoding)
    try:
        assert read(data) == before + text
    except InputError as error:
        assert "name its `encoding`" in str(error)
    assert read(data, encoding) == before + text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("返品は購入から30日以内に受け付けます。", "cp932"),
        ("Возврат в течение тридцати дней.", "cp1251"),
    ],
)
def test_a_clear_fit_is_taken_and_a_warning_names_it(read, caplog, tmp_path, text, encoding):
    assert read(text.encode(encoding)) == text
    [warning] = caplog.messages
    assert warning.startswith(f"{tmp_path / 'file'} is not UTF-8, and was read as {encoding}")


def test_utf8_with_a_stray_byte_is_refused(read):
    with pytest.raises(InputError, match="`encoding`"):
        read("déjà vu".encode() + b"\xff")


def test_a_named_encoding_wins_over_detection(read, caplog):
    assert read("熊".encode("cp932"), "shift_jis") == "熊"
    assert read("Ã©".encode("cp1252"), "cp1252") == "Ã©"
    assert not caplog.messages


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_wins_over_a_named_encoding(read, encoding):
    assert read("\ufeff熊".encode(encoding), "cp1252") == "熊"


@pytest.mark.parametrize(
    ("data", "encoding", "says"),
    [
        (b"plain text,\none stray \0 byte.", "utf-8", "file:2: not a text file, as it holds a NUL"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", None, "not a text file"),
        (b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj\n", None, "not a text file"),
        (Random(0).randbytes(5000), None, "not a text file"),
        (Random(0).randbytes(5000).replace(b"\0", b""), None, "not a text file"),
        (b"x" * 1_000_001, None, "limit"),
        ("a\ndéjà vu".encode() + b"\xff", "utf-8", "file:2: the byte 0xFF is no utf-8"),
        ("\ufeffa\n".encode() + b"\xff, b", None, "save the file as UTF-8"),
        (b"a", "klingon", "no text encoding 'klingon'"),
    ],
    ids=range(9),
)
def test_what_cannot_be_read_is_refused(read, caplog, data, encoding, says):
    with pytest.raises(InputError, match=says):
        read(data, encoding)
    assert not caplog.messages
