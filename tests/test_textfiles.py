import pytest

from memory_bandit.errors import InputError
from memory_bandit.textfiles import read_text

WIDE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("name: 熊と剣\nlang: ja\n", encoding) for encoding in [*WIDE, "cp932"]]
    + [("A café in Zürich, déjà vu.\n", encoding) for encoding in [*WIDE, "cp1252"]],
)
def test_every_common_encoding_gives_the_same_text(tmp_path, text, encoding):
    (path := tmp_path / "file").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_text(path, 1000) == text


@pytest.mark.parametrize(
    ("data", "says"), [(b"plain text, one stray \0 byte.", "not a text file"), (b"x" * 99, "limit")]
)
def test_what_cannot_be_read_is_refused(tmp_path, data, says):
    (path := tmp_path / "file").write_bytes(data)
    with pytest.raises(InputError, match=says):
        read_text(path, 50)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "cp1252") for text in ("Le délai général", "It’s “5 €”", "Größe", "Œuvre d’été")),
        *((text, "cp932") for text in ("熊", "title: 配送", '{"title": "熊"}', "■Ｓ■")),
        ("退货政策：三十天内可以退货。", "gbk"),
        ("返品は三十日以内に受け付けます。", "euc_jp"),
        ("Возврат в течение тридцати дней.", "cp1251"),
    ],
)
def test_older_encodings_are_told_apart(tmp_path, text, encoding):
    (path := tmp_path / "file").write_bytes(text.encode(encoding))
    assert read_text(path, 1000) == text


@pytest.mark.parametrize(
    "data", ["a\ndéjà vu".encode() + b"\xff", "a\n退货".encode("gbk"), "a\nZażółć".encode("cp1250")]
)
def test_a_stray_byte_or_a_doubtful_encoding_is_refused_with_its_line(tmp_path, data):
    (path := tmp_path / "file").write_bytes(data)
    with pytest.raises(InputError, match=r"file:2: the byte 0x"):
        read_text(path, 1000)
