"""Every run setting, declared once.

The command line's options, `Agent.run`'s keywords, the keys of an agent file, Studio's form and
`mbw eval`'s variants all follow from `Choices`. Nothing heavy is imported, so that help is quick.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Literal, NotRequired, get_args, get_type_hints

from typing_extensions import TypedDict

from memory_bandit.errors import DefinitionError

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings
    from langchain_core.runnables import Runnable
    from pydantic import BaseModel

    ModelChoice = str | Runnable[Any, Any]
    EmbeddingsChoice = str | Embeddings
else:  # an object is no setting: it is taken out before the rest is checked or stored
    ModelChoice = EmbeddingsChoice = str

Language = Literal["en", "ja"]
ModelProtocol = Literal["native", "steps", "text", "json"]


class Prices(TypedDict):
    """US dollars for a million tokens."""

    input: float
    output: float
    cached: NotRequired[float]  # input that the provider's cache held; by default as `input`


@dataclass(frozen=True, eq=False)
class Setting:
    help: str
    default: Any = None  # what `chosen` gives while nobody has set it
    limits: Mapping[str, float] = field(default_factory=dict)  # as pydantic's `Field` takes them
    metavar: str = ""  # stands for the value in `--help`; by default it follows the type
    kept: bool = True  # by the thread; otherwise it holds for one invocation
    in_agent_file: bool = True  # of the kept ones
    in_eval: bool = True  # of the kept ones


class Choices(TypedDict, total=False):
    """None is the same as left out."""

    model: Annotated[
        ModelChoice | None,
        Setting(
            "An init_chat_model spec, or baseline, the maze's rule-based player. "
            "Default: Gemini with a key.",
            limits={"max_length": 300},
            metavar="SPEC",
        ),
    ]
    embeddings: Annotated[
        EmbeddingsChoice | None,
        Setting(
            "An init_embeddings spec, local or none. Default: Gemini's with a key, else none.",
            limits={"max_length": 300},
            metavar="SPEC",
        ),
    ]
    rerank: Annotated[
        str | None,
        Setting(
            "A reranker for semantic search: local, local:OWNER/NAME or none.",
            default="none",
            limits={"max_length": 300},
            metavar="SPEC",
        ),
    ]
    protocol: Annotated[
        ModelProtocol | None,
        Setting(
            "How tools are called: native function calling, constrained steps for a small "
            "model, ReAct text, or constrained JSON for owed calls alone.",
            default="native",
        ),
    ]
    lang: Annotated[Language | None, Setting("The language of the prompts.", default="en")]
    seed: Annotated[
        int | None,
        Setting(
            "The source of all randomness.",
            limits={"ge": 0, "lt": 2**53},
            in_agent_file=False,
            in_eval=False,
        ),
    ]
    bank: Annotated[
        str | None,
        Setting(
            "A memory that threads share. It is fixed when a thread starts.",
            limits={"max_length": 200},
            metavar="NAME",
            in_eval=False,
        ),
    ]
    timezone: Annotated[
        str | None,
        Setting(
            "The user's, such as Asia/Tokyo, for today's date and the dates of notes. "
            "Default: the machine's.",
            limits={"max_length": 100},
            metavar="NAME",
            in_eval=False,
        ),
    ]
    summary_threshold: Annotated[
        int | None,
        Setting(
            "Tokens of history past which its older part is summarized. "
            "Default: half of the window, up to 50,000.",
            limits={"ge": 200, "le": 10_000_000},
        ),
    ]
    context_window: Annotated[
        int | None,
        Setting(
            "Tokens that the model can read. Default: as its profile or its server says.",
            limits={"ge": 1000, "le": 100_000_000},
        ),
    ]
    declare_subtools: Annotated[
        bool | None,
        Setting(
            "Declare the subtools that are owed. If not, the model must find them with "
            "subtool_show.",
            default=True,
        ),
    ]
    learn: Annotated[
        bool | None, Setting("Let every optional entry that is not frozen learn, or none.")
    ]
    call_price: Annotated[
        float | None,
        Setting(
            "The reward that a model call costs, for learning.",
            default=0.05,
            limits={"ge": 0, "le": 1e9},
        ),
    ]
    prices: Annotated[
        Prices | None,
        Setting(
            "The model's, in dollars for a million tokens: input, output and, if cheaper, cached "
            "input. Default: the provider's list prices.",
            metavar="IN,OUT[,CACHED]",
        ),
    ]
    max_turns: Annotated[
        int | None,
        Setting(
            "Turns for this invocation (in chat, for each message).",
            200,
            {"ge": 1, "le": 10**9},
            kept=False,
        ),
    ]
    max_calls: Annotated[
        int | None,
        Setting("Model calls for this invocation.", 2000, {"ge": 1, "le": 10**9}, kept=False),
    ]
    max_tokens: Annotated[
        int | None,
        Setting(
            "Input and output tokens for this invocation.",
            default=10_000_000,
            limits={"ge": 1, "le": 10**15},
            kept=False,
        ),
    ]
    max_cost: Annotated[
        float | None,
        Setting(
            "US dollars for this invocation. Default: no limit.",
            limits={"gt": 0, "le": 1e9},
            kept=False,
        ),
    ]


_HINTS = get_type_hints(Choices, include_extras=True)
SETTINGS: dict[str, Setting] = {name: get_args(hint)[1] for name, hint in _HINTS.items()}
KEPT = [name for name, setting in SETTINGS.items() if setting.kept]
IN_AGENT_FILE = [name for name in KEPT if SETTINGS[name].in_agent_file]
IN_EVAL = [name for name in KEPT if SETTINGS[name].in_eval]


def chosen(values: Mapping[str, Any], name: str) -> Any:
    """Return a setting's value, or its default: a thread may be older than the setting."""
    return SETTINGS[name].default if values.get(name) is None else values[name]


def type_of(name: str) -> Any:
    """Return the setting's type, without None."""
    return get_args(get_args(_HINTS[name])[0])[0]


def allowed_words(name: str) -> tuple[str, ...]:
    """Return the words that a setting may be, or none if it is not such a choice."""
    return get_args(type_of(name))


def checked_settings(given: Any, place: tuple[str, ...] = ()) -> dict[str, Any]:
    """Return the settings that are given, in their own types. Raises `DefinitionError`."""
    from memory_bandit.common.validation import validated

    if isinstance(given, Mapping):
        given = {name: _as_meant(name, value) for name, value in given.items()}
    form = validated(settings_form(), given, place)
    settings = form.model_dump(exclude_unset=True, exclude_none=True)
    if not all(0 <= price < 1e9 for price in settings.get("prices", {}).values()):
        raise DefinitionError((*place, "prices"), "must be numbers of 0 or more")
    return settings


def _as_meant(name: str, value: Any) -> Any:
    if name == "prices" and isinstance(value, str) and value.count(",") in (1, 2):
        return dict(zip(Prices.__annotations__, value.split(","), strict=False))
    is_word = name in SETTINGS and allowed_words(name) and isinstance(value, str)
    return value.lower() if is_word else value


@cache
def settings_form() -> "type[BaseModel]":
    """Return the settings as a pydantic model, which Studio shows as a form."""
    from pydantic import ConfigDict, Field, create_model

    fields: dict[str, Any] = {}
    for name, setting in SETTINGS.items():
        limits: Any = setting.limits
        if setting.kept:
            described = f"{setting.help} Left empty, the thread keeps its own."
            fields[name] = (type_of(name) | None, Field(None, description=described, **limits))
        else:
            kind = type_of(name) | None if setting.default is None else type_of(name)
            fields[name] = (kind, Field(setting.default, description=setting.help, **limits))
    return create_model(
        "Settings",
        __config__=ConfigDict(extra="forbid", frozen=True),
        __doc__="These are saved in checkpoints, so keys come from the environment instead.",
        **fields,
    )


def kept_settings_type() -> Any:
    """Return the `TypedDict` of the state's `settings`."""
    from pydantic import Field
    from typing_extensions import TypedDict as CheckedDict

    fields: dict[str, Any] = {}
    for name in KEPT:
        limits: Any = SETTINGS[name].limits
        fields[name] = Annotated[type_of(name) | None, Field(**limits)]
    make: Any = CheckedDict
    return make("ThreadSettings", fields, total=False)
