"""Finds the Python object that `file.py:name` or `package.module:name` refers to."""

import sys
import traceback
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from memory_bandit.common.redaction import redact
from memory_bandit.errors import InputError, nearest_hint

_lent_folders: list[Path] = []
_loaded: dict[Path, ModuleType] = {}


def resolve(reference: str, folder: Path, kind: type = object) -> Any:
    where, _, name = reference.rpartition(":")
    if not where or not name:
        raise InputError(f"{reference!r} must look like file.py:name or package.module:name")
    path = (folder / where.replace("\\", "/")).resolve() if where.endswith(".py") else None
    if path and not path.is_file():
        hint = nearest_hint(path.name, (file.name for file in path.parent.glob("*.py")))
        raise InputError(f"there is no file {path}{hint}")
    home = path.parent if path else folder.resolve()
    _lend_path(home)
    sys.path.insert(0, str(home))  # while its own files load, as for a script
    try:
        module = _load_file(path) if path else import_module(where)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = next((f":{f.lineno}" for f in reversed(frames) if f.filename == str(path)), "")
        cause = redact(f"{type(error).__name__}: {error}")
        raise InputError(f"{where}{line} cannot be imported: {cause}") from error
    finally:
        sys.path.remove(str(home))
    if not hasattr(module, name):
        known = (key for key, one in vars(module).items() if isinstance(one, kind))
        hint = nearest_hint(name, (key for key in known if not key.startswith("_")))
        raise InputError(f"{where} has no {name!r}{hint}")
    return getattr(module, name)


def _lend_path(folder: Path) -> None:
    """Let the folder's files import each other, in place of another agent's of the same names.

    It goes last, so that a user's `email.py` hides nothing that the libraries import later.
    """
    if str(folder) in sys.path and (folder not in _lent_folders or folder == _lent_folders[-1]):
        return
    for earlier in _lent_folders:
        for name, module in list(sys.modules.items()):
            origin = getattr(vars(module).get("__spec__"), "origin", None) if module else None
            if origin and Path(origin).parent == earlier and (folder / f"{name}.py").exists():
                del sys.modules[name]
    places = [index for index, entry in enumerate(sys.path) if Path(entry) in _lent_folders]
    sys.path.insert(min(places, default=len(sys.path)), str(folder))
    PathFinder.invalidate_caches()
    _lent_folders.append(folder)


def _load_file(path: Path) -> ModuleType:
    if path not in _loaded:
        _loaded[path] = import_module(path.stem) if _is_importable(path) else _load_apart(path)
    return _loaded[path]


def _is_importable(path: Path) -> bool:
    """Return whether a plain `import` would find this file, so that both load one module."""
    spec = find_spec(path.stem) if path.stem.isidentifier() else None
    return bool(spec and spec.origin and Path(spec.origin).resolve() == path)


def _load_apart(path: Path) -> ModuleType:
    spec = spec_from_file_location(f"_agent_module_{len(_loaded)}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
