"""The JSON Schema of agent files, made from the models that check them."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from docstring_parser import DocstringStyle, parse
from pydantic import BaseModel, ConfigDict, Field, create_model
from pydantic.json_schema import GenerateJsonSchema

from memory_bandit.agents.agent import Agent
from memory_bandit.agents.agent_file import AgentFile, NodeSpec
from memory_bandit.agents.assembly import NoteSpec, SubtoolsSpec
from memory_bandit.definition.forms import Entry, Rule
from memory_bandit.memory.associative.attention import Associative
from memory_bandit.rules.parsing import CommonKeys
from memory_bandit.rules.rule_kind import RuleKind
from memory_bandit.settings import IN_AGENT_FILE, SETTINGS, Prices, type_of
from memory_bandit.state import Json
from memory_bandit.tools.mcp.connection import OF_OTHER_CLIENTS, Connection
from memory_bandit.workflows.entries import AuthoredEntrySpec
from memory_bandit.workflows.parsing import WorkflowSpec

_EXTENDS = (
    "`maze`, `assistant` or another agent file. This file's keys replace that agent's, but `tools` "
    "and `nodes` are added to them."
)
_FORMAT = "The version of this file's format: 1, which is also what a file without it means."


class _ForFiles(GenerateJsonSchema):
    def callable_schema(self, schema: object) -> Json:
        return {"type": "string", "pattern": "^.+:.+$"}  # file.py:name

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def emit_warning(self, kind: object, detail: str) -> None:
        """Drop the warning about a default that is a function, which a schema cannot hold."""


def agent_file_schema() -> Json:
    entry = _form(
        "Entry", Entry, [AuthoredEntrySpec], ["tool_name"], aux_prompt=str | dict[str, str]
    )
    entries: Any = list[str | entry]  # type: ignore[valid-type]
    workflow: Any = _form("Workflow", WorkflowSpec, [WorkflowSpec], ["bandits"], bandits=entries)
    rule: Any = _form("Rule", Rule, [CommonKeys, *RuleKind.kinds.values()])
    others = dict.fromkeys(OF_OTHER_CLIENTS, Any)
    server: Any = _form("Server", Connection, [Connection], type=str, **others)
    directory: Any = _form("Directory", SubtoolsSpec, [SubtoolsSpec], ["tools"], tools=list[str])
    settings = {name: _setting(name) for name in IN_AGENT_FILE}
    precise: Json = {
        "format": Annotated[Literal[1], Field(description=_FORMAT)],
        "extends": Annotated[str, Field(description=_EXTENDS)],
        "instructions": str | dict[str, str],
        "describe": dict[str, str | dict[str, str]],
        "nodes": list[str | NodeSpec],
        "subtools": dict[str, list[str] | directory],
        "mcp": dict[str, server | dict[str, server]],
        "notes": str | list[NoteSpec],
        "workflows": dict[str, entries | workflow],
        "associative": bool | _form("Associative", Associative, [Associative]),
        "grounded": str | list[str] | dict[str, Any],
        "requires": dict[str, rule | list[rule]],
    }
    form = _form("Agent", Agent, [AgentFile], (), **precise, **settings)
    schema = form.model_json_schema(schema_generator=_ForFiles)
    return {"$schema": GenerateJsonSchema.schema_dialect, **schema}


def _setting(name: str) -> Any:
    kind, setting = type_of(name), SETTINGS[name]
    limits: Any = setting.limits
    return Annotated[
        kind | str if kind is Prices else kind, Field(description=setting.help, **limits)
    ]


def _form(
    title: str,
    documented: type,
    models: Iterable[type[BaseModel]],
    required: Iterable[str] = (),
    /,
    **types: Any,
) -> type[BaseModel]:
    """Join the models' fields, with `types` in place of the loose ones, and describe them."""
    about = parse(documented.__doc__ or "", DocstringStyle.GOOGLE)
    texts = {one.arg_name: " ".join((one.description or "").split()) for one in about.params}
    given = {name: field for model in models for name, field in model.model_fields.items()}
    kinds = {name: field.rebuild_annotation() for name, field in given.items()} | types
    fields: Json = {}
    for name, kind in kinds.items():
        described: Any = {"description": texts[name]} if name in texts else {}
        if name not in required:
            described["default_factory"] = dict  # so that no default is shown
        fields[name] = kind, Field(**described)
    config = ConfigDict(extra="forbid")
    return create_model(title, __config__=config, __doc__=about.short_description, **fields)
