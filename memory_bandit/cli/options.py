"""Options that several commands share."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from memory_bandit.settings import SETTINGS, allowed_words, type_of

Command = Callable[..., None]

Thread = Annotated[str, Argument(help="A thread's name or UUID.", show_default=False)]
Db = Annotated[
    str | None,
    Option(
        metavar="PATH_OR_URL",
        help="SQLite file or postgresql:// URL. Default: $MBW_DB, else .mbw/mbw.db.",
    ),
]
Json = Annotated[bool, Option("--json", help="JSON alone on standard output.")]
Embeddings = Annotated[str | None, Option(metavar="SPEC", help=SETTINGS["embeddings"].help)]
Rerank = Annotated[str | None, Option(metavar="SPEC", help=SETTINGS["rerank"].help)]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The file's, such as gbk. Default: detected.")
]
Timezone = Annotated[
    str | None,
    Option(
        metavar="ZONE", help="Of dates, such as Asia/Tokyo. Default: the thread's or machine's."
    ),
]
BankName = Annotated[str | None, Option("--bank", metavar="NAME", help="A bank.")]
OneBank = Annotated[str, Option("--bank", metavar="NAME", help="The bank.", show_default=False)]
NotesOfThread = Annotated[
    str | None, Option("--thread", metavar="NAME", help="A thread, with its bank if it has one.")
]
AgentName = Annotated[
    str, Argument(metavar="AGENT", help="maze, assistant, an agent file or file.py:name.")
]
ThreadName = Annotated[str | None, Option(metavar="NAME", help="A readable name for the thread.")]
Input = Annotated[str | None, Option("--input", metavar="TEXT", help="The user's message.")]
Attach = Annotated[
    list[Path] | None,
    Option("--attach", metavar="FILE", help="An image or a PDF for the message. May be repeated."),
]
SpeakerName = Annotated[
    str | None, Option("--speaker", metavar="NAME", help="Who is talking, on a shared bank.")
]
ChatAgent = Annotated[
    str | None, Argument(metavar="[AGENT]", help="Default: the thread's own, or assistant.")
]


def _flag(name: str, help_: str) -> Any:
    return Annotated[bool | None, Option(name, help=help_, show_default=False)]


MAZE_OPTIONS = {
    "map": Annotated[str | None, Option("--map", metavar="FILE", help="Maze: a map file.")],
    "size": Annotated[str | None, Option(metavar="WxH", help="Maze: generate a map of this size.")],
    "shuffle": _flag("--shuffle", "Maze: flip and turn the map by the seed."),
    "no_quiz": _flag("--no-quiz", "Maze: no quiz and no closing exchange."),
    "associative": _flag("--associative", "Maze: perceive, retrieve and reflect as it plays."),
}
TASK_OPTIONS = {
    "docs": Annotated[str | None, Option(metavar="DIR", help="Assistant: documents to search.")],
    "web": _flag("--web", "Assistant: search the web too (extra: web)."),
    "option": Annotated[
        list[str] | None,
        Option("--option", metavar="KEY=VALUE", help="Any option of the task. May be repeated."),
    ],
}


def setting_help(name: str) -> str:
    setting = SETTINGS[name]
    default = f"{setting.default:,}" if type(setting.default) is int else setting.default
    return setting.help + ("" if default is None else f" Default: {default}.")


def setting_option(name: str) -> Any:
    setting, kind, words = SETTINGS[name], type_of(name), allowed_words(name)
    flag, help_ = name.replace("_", "-"), setting_help(name)
    if kind is bool:
        return _flag(f"--{flag}/--no-{flag}", help_)
    metavar = setting.metavar or "|".join(words) or {int: "N", float: "X"}.get(kind, "TEXT")
    taken: Any = (kind if kind in (int, float) else str) | None
    return Annotated[taken, Option(f"--{flag}", metavar=metavar, help=help_)]


def setting_options(names: Iterable[str] = SETTINGS) -> dict[str, Any]:
    return {name: setting_option(name) for name in names}


def with_options(*groups: Mapping[str, Any]) -> Callable[[Command], Command]:
    """Add groups of options, which Typer lacks. The command finds them in `Context.params`."""
    added = {name: option for group in groups for name, option in group.items()}

    def decorate(function: Command) -> Command:
        @wraps(function)
        def command(**given: Any) -> None:
            function(**{name: value for name, value in given.items() if name not in added})

        own = inspect.signature(function)
        more = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
            for name, option in added.items()
        ]
        vars(command)["__signature__"] = own.replace(parameters=[*own.parameters.values(), *more])
        command.__annotations__ = function.__annotations__ | added
        return command

    return decorate
