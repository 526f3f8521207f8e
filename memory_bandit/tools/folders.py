"""Which files of a folder a model may be shown."""

import os
from collections.abc import Iterator
from pathlib import Path

from memory_bandit.common.storable import storable

_NEVER_ENTERED = {"node_modules", "__pycache__", "site-packages"}


def visible_files(root: Path) -> Iterator[tuple[str, Path]]:
    """List each regular file's name from `root`, and its real path, in a fixed order.

    Hidden files and folders are left out, and so is a link to one, or to anywhere outside.
    """
    root = root.resolve()
    for folder, children, files in os.walk(root):
        children[:] = sorted(child for child in children if _is_visible(child))
        for file in sorted(filter(_is_visible, files)):
            path = Path(folder, file)
            real = Path(os.path.realpath(path))
            if _is_inside(real, root) and os.access(real, os.R_OK) and real.is_file():
                yield storable(path.relative_to(root).as_posix()), real


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name not in _NEVER_ENTERED


def _is_inside(path: Path, root: Path) -> bool:
    return path.is_relative_to(root) and all(map(_is_visible, path.relative_to(root).parts))
