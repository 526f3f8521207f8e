"""A coding agent that cannot say "done" on stale or failing tests.

    python examples/coder/coder.py "Make the tests pass." --model openai:NAME

It works on a copy of `project/` in a scratch folder. The tests run the model's code with your
rights, so use a container for a model or a task that you do not trust.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from langchain_core.tools import ToolException

from memory_bandit import Agent, MemoryBanditError, ToolResult, View


def spares_the_tests(args: dict[str, Any], view: View) -> str | None:
    """Never change a test."""
    return "Tests may not be changed." if args["name"].startswith("test") else None


def coder(folder: Path) -> Agent:
    files = {path.name: path for path in sorted(folder.glob("*.py"))}

    def existing(name: str) -> Path:
        if name not in files:
            raise LookupError(f"The files are {', '.join(files)}.")
        return files[name]

    def read_file(name: str) -> str:
        """Show a file."""
        return existing(name).read_text("utf-8")

    def edit_file(name: str, old: str, new: str) -> str:
        """Replace the one place in a file where `old` stands."""
        text = read_file(name)
        if text.count(old) != 1:
            raise ToolException(f"`old` stands in {text.count(old)} places of {name}, not in one.")
        existing(name).write_text(text.replace(old, new), "utf-8")
        return "Edited."

    def run_tests() -> ToolResult:
        """Run every test."""
        command = [sys.executable, "-B", "-m", "unittest"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=50)
        return ToolResult(done.stderr[-2000:], ok=done.returncode == 0)

    return Agent(
        "coder",
        instructions=f"You fix Python code. The files are {', '.join(files)}.",
        tools=[read_file, edit_file, run_tests],
        read_only=[read_file],
        idempotent=[run_tests],
        describe={"edit_file": "Edit {name}"},
        requires={
            "edit_file": {"after": "read_file", "same": "name", "check": spares_the_tests},
            "reply": [
                {"after": "run_tests", "within": "turn", "or_say": "The tests fail."},
                {"after": "run_tests", "since": "edit_file", "or_say": "The tests fail."},
            ],
        },
        workflows={"main": ["reply"]},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("request")
    parser.add_argument("--model")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="coder-"))
    shutil.copytree(Path(__file__).with_name("project"), folder, dirs_exist_ok=True)
    try:
        result = coder(folder).run(options.request, model=options.model, max_calls=30)
    except MemoryBanditError as error:
        sys.exit(str(error))
    print(result.reply or f"Not done. {result.reason}")
    print(f"The files are in {folder}. To see every step: mbw show {result.thread}")
    sys.exit(0 if result.reply else 3)


if __name__ == "__main__":
    main()
