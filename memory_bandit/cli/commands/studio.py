"""`mbw studio`: `langgraph dev` on the command line's database, from any installation."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from memory_bandit.cli import options as opt
from memory_bandit.common.files import make_private_folder
from memory_bandit.errors import InputError

# Nothing leaves the machine, unless the user's environment asks for it.
OFFLINE = {
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "true",
    "LANGSMITH_TRACING": "false",
    "OTEL_ENABLED": "false",
    "LANGGRAPH_METRICS_ENABLED": "false",
}
DESCRIPTIONS = {
    "maze": "A game of the bear-and-sword maze. Submit empty input to start, or to go on.",
    "assistant": "A chat assistant with long-term memory. Send it a message.",
}


def studio(
    agents: Annotated[
        list[str] | None, Argument(help="Agent files to serve beside maze and assistant.")
    ] = None,
    port: Annotated[int, Option(min=1, max=65535, metavar="N")] = 2024,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open Studio.")] = False,
    db: opt.Db = None,
) -> None:
    """Serve the agents to LangGraph Studio, with the database's threads."""
    from memory_bandit.storage.connect import open_database

    if find_spec("langgraph_api") is None:
        raise InputError("mbw studio needs the `studio` extra: pip install '.[studio]' in a clone.")
    database = open_database(db)
    config = _write_config(database.derived_folder / f"studio-{port}", agents or [])
    database.close()
    command = [sys.executable, "-P", "-m", "langgraph_cli", "dev", "--config", str(config)]
    command += ["--host", "127.0.0.1", "--port", str(port), "--no-reload"]
    command += ["--no-browser"] * no_browser
    environment = OFFLINE | dict(os.environ) | ({"MBW_DB": db} if db else {})
    make_private_folder(Path(".langgraph_api"))  # where the server keeps threads' values
    if os.name == "nt":  # there, `execve` would leave the server running behind the prompt
        raise Exit(subprocess.call(command, env=environment))
    os.execve(sys.executable, command, environment)


def _write_config(folder: Path, agents: list[str]) -> Path:
    from memory_bandit.agents.loading import BUILT_IN, load_definition

    graphs = {
        name: {"path": f"memory_bandit.studio:{name}", "description": DESCRIPTIONS[name]}
        for name in BUILT_IN
    }
    module = folder.resolve() / "mbw_graphs.py"
    lines = ["from memory_bandit import load_agent"]
    for number, name in enumerate(name for name in agents if name not in BUILT_IN):
        definition = load_definition(name)
        if definition.name in graphs:
            raise InputError(f"{name}: another agent is already named {definition.name!r}.")
        lines.append(f"graph_{number} = load_agent({definition.source!a}).graph()")
        graphs[definition.name] = {
            "path": f"{module}:graph_{number}",
            "description": f"The agent in {definition.source}.",
        }
    config = {
        "dependencies": [str(folder.resolve())],
        "graphs": graphs,
        "checkpointer": {"path": "memory_bandit.studio.checkpointer"},
        "http": {"app": "memory_bandit.registrar:app"},
        "disable_persistence": True,  # the database is the list of threads
    }
    make_private_folder(folder)
    module.write_text("\n".join(lines) + "\n", encoding="utf-8")
    path = folder / "langgraph.json"
    path.write_text(json.dumps(config, indent=2), encoding="utf-8")
    return path
