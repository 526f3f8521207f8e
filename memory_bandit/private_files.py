"""Creates files and folders that only their owner can read, whatever the umask."""

import os
from pathlib import Path


def private(path: str | Path, flags: int) -> int:
    """An `opener` for `open`. A file that exists keeps its permissions."""
    return os.open(path, flags, 0o600)


def make_private_folder(folder: Path) -> None:
    """Create the folder, and any that are missing above it."""
    for missing in reversed([one for one in (folder, *folder.parents) if not one.exists()]):
        missing.mkdir(0o700, exist_ok=True)


def make_private_file(path: Path) -> None:
    """Create an empty file unless there is one. SQLite gives its logs the same permissions."""
    if not path.exists():
        make_private_folder(path.parent)
        path.touch(0o600)
