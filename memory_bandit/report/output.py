"""Writes the page whole or not at all."""

import os
from contextlib import suppress
from pathlib import Path
from secrets import token_hex

from memory_bandit.errors import InputError
from memory_bandit.private_files import private


def write_page(path: Path, page: str) -> None:
    # The suffix keeps a slip of the shell's completion from replacing a database or an agent file.
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write {path}: a report's name must end in .html.")
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".mbw-report-{token_hex(4)}")
    try:
        with open(partial, "xb", opener=private) as file:
            file.write(page.encode())
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except FileNotFoundError as error:
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.") from error
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()
