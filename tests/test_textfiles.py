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
