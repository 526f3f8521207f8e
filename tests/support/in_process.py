"""Calls the `mbw` entry point in this process, which saves the seconds that its imports take."""

import gc
import io
import logging
import os
import sys
import traceback
import warnings
from contextlib import ExitStack, chdir, contextmanager
from subprocess import CompletedProcess
from unittest.mock import patch

from memory_bandit.cli.main import main


def run_main(arguments, *, env=None, cwd=".", input=""):
    """What `subprocess.run` would return. The command's hold on the process is undone after it."""
    assert "PYTHONPATH" not in (env or {}), "only a new process reads it: use mbw_process"
    command = ["mbw", *arguments]
    stdin, stdout, stderr = _stream(input), _stream(), _stream()
    with (
        patch.dict(os.environ, env or {}),
        patch.multiple(
            sys, argv=command, path=[*sys.path], stdin=stdin, stdout=stdout, stderr=stderr
        ),
        chdir(cwd),
        _unconfigured_logging(),
        _printed_warnings(),
        ExitStack() as afterwards,
    ):
        afterwards.callback(gc.set_threshold, *gc.get_threshold())
        afterwards.callback(_forget_what_was_warned_of)
        _forget_what_was_warned_of()
        status = _exit_status()
    return CompletedProcess(command, status, _written(stdout), _written(stderr))


def _exit_status():
    try:
        main()
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    except Exception:
        traceback.print_exc()
        return 1
    return 0


def _stream(text=""):
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", write_through=True)


def _written(stream):
    return stream.buffer.getvalue().decode()


@contextmanager
def _unconfigured_logging():
    """Without pytest's handlers, a library's warning reaches standard error, as it does a user."""
    with ExitStack() as afterwards:
        for name, level in (("", logging.WARNING), ("memory_bandit", logging.NOTSET)):
            log = logging.getLogger(name)
            afterwards.enter_context(patch.object(log, "handlers", []))
            afterwards.callback(log.setLevel, log.level)
            log.setLevel(level)
        yield


@contextmanager
def _printed_warnings():
    """Python shows a user all but these categories, where pytest would collect every warning."""

    def show(message, category, filename, lineno, file=None, line=None):
        sys.stderr.write(warnings.formatwarning(message, category, filename, lineno, line))

    with warnings.catch_warnings():
        for hidden in (
            DeprecationWarning,
            PendingDeprecationWarning,
            ImportWarning,
            ResourceWarning,
        ):
            warnings.simplefilter("ignore", hidden)
        warnings.showwarning = show
        yield


def _forget_what_was_warned_of():
    """A warning that is given once a process is a cached function with `warn` in its name."""
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith("memory_bandit."):
            for name, value in vars(module).items():
                if "warn" in name and hasattr(value, "cache_clear"):
                    value.cache_clear()
