"""What is compared: an agent with some of its settings changed."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

from memory_bandit.agents.loading import load_definition
from memory_bandit.agents.running import make_context
from memory_bandit.definition.agent import Definition
from memory_bandit.errors import InputError, closest
from memory_bandit.hosting.input_checks import admit
from memory_bandit.prompts import Wording, localized
from memory_bandit.settings import IN_EVAL, Language
from memory_bandit.state import Json, Workflow
from memory_bandit.workflows.learning import is_optional

DEFAULT_VARIANTS = ("configured", "off")
MAX_VARIANTS = 20

Odds = Literal["configured", "off", "certain"]  # of the entries that are left to chance

_WORDS: dict[str, Json] = {
    "configured": {},
    "off": {"odds": "off"},
    "certain": {"odds": "certain"},
    "no-rules": {"no_rules": True},
    "learn": {"learn": True},
    "no-learn": {"learn": False},
}
_KEYS = ("agent", *IN_EVAL)


@dataclass(frozen=True)
class Variant:
    """Plain data, so that a worker process can be handed it."""

    label: str
    stem: str  # of its threads' names
    id: str  # changes with anything that would make its runs differ
    source: str
    odds: Odds
    no_rules: bool
    settings: Json
    options: Json
    rule_based: bool


_loaded: dict[str, Definition] = {}


def agent_of(variant: Variant) -> Definition:
    """Load a variant's agent, once in each process."""
    if variant.id not in _loaded:
        agent = load_definition(variant.source)
        _loaded[variant.id] = _adapted(
            agent, variant.odds, variant.no_rules, variant.settings["lang"]
        )
    return _loaded[variant.id]


def make_variants(
    specs: Sequence[str],
    shared: Mapping[str, Any],
    options_for: Callable[[Definition], Json],
    *,
    has_input: bool,
    warn: Callable[[str], None],
) -> list[Variant]:
    """Make the variants, and refuse whatever a first run would. `shared` names the agent too."""
    if len(specs) > MAX_VARIANTS:
        raise InputError(f"At most {MAX_VARIANTS} variants can be compared, not {len(specs)}.")
    variants: list[Variant] = []
    seen = Counter[str]()
    for spec in map(str.strip, specs):
        seen[spec] += 1
        label = spec if seen[spec] == 1 else f"{spec} #{seen[spec]}"
        changes = {**shared, **_changes(spec)}
        variant = _variant(label, seen[spec], changes, options_for, has_input, warn)
        if twin := next((other for other in variants if other.id == variant.id), None):
            warn(f"`{label}` changes nothing from `{twin.label}`, so they share their runs.")
            variant = replace(twin, label=label)
        variants.append(variant)
    return variants


def _changes(spec: str) -> Json:
    changes: Json = {}
    for part in spec.split(","):
        key, equals, value = (piece.strip() for piece in part.partition("="))
        key = key.lower().replace("-", "_") if equals else key.lower()
        if not equals and key in _WORDS:
            changes |= _WORDS[key]
        elif value and key in _KEYS:
            changes[key] = value
        else:
            known = [*_WORDS, *(f"{name}=..." for name in _KEYS)]
            raise InputError(
                f"--variant: {part.strip()!r} is unknown; the nearest is "
                f"{closest(part, known)!r}. Join any of these with commas: {', '.join(known)}"
            )
    return changes


def _variant(
    label: str,
    copy: int,
    changes: Json,
    options_for: Callable[[Definition], Json],
    has_input: bool,
    warn: Callable[[str], None],
) -> Variant:
    loaded, odds = load_definition(changes.pop("agent")), changes.pop("odds", "configured")
    no_rules = changes.pop("no_rules", False)
    if bank := loaded.defaults.get("bank"):
        warn(f"`{label}` runs without its bank {bank!r}, so that no run sees another's notes.")
    request = {"messages": ["?"] if has_input else [], "options": options_for(loaded)}
    try:
        admitted = admit(request, None, make_context(loaded, changes))
    except InputError as error:
        raise InputError(f"{label}: {error}".replace("`message`", "--cases or --input")) from None
    settings = {k: v for k, v in admitted["settings"].items() if k in IN_EVAL}
    agent = _adapted(loaded, odds, no_rules, settings["lang"])
    identity = digest([_fingerprint(agent, settings["lang"]), settings, admitted["options"], copy])
    _loaded[identity] = agent
    return Variant(
        label=label,
        stem=re.sub(r"\W+", "-", label)[-40:].strip("-"),
        id=identity,
        source=agent.source or "",
        odds=odds,
        no_rules=no_rules,
        settings=settings,
        options=admitted["options"],
        rule_based=settings["model"] in agent.task.players,
    )


def _adapted(agent: Definition, odds: Odds, no_rules: bool, lang: Language) -> Definition:
    agent = replace(agent, defaults={k: v for k, v in agent.defaults.items() if k != "bank"})
    if no_rules:
        agent = replace(agent, requires={}, grounded={})
    if odds == "configured":
        return agent
    workflows = agent.schedule(Wording(lang))["workflows"]
    certain = {name: _certain(one, agent, odds) for name, one in workflows.items()}
    return replace(agent, workflows=certain)


def _certain(workflow: Workflow, agent: Definition, odds: Odds) -> Json:
    """Rewrite a workflow, as an author would write it, so that every entry is certain."""
    bandits = [
        {
            **one,
            "when": agent.conditions.get(one["when"] or ""),
            "arg": one["arg"] if one["args"] is None else None,
            **({"prob": 1, "learn": None} if is_optional(one) else {}),
        }
        for one in workflow["bandits"]
        if not is_optional(one) or (odds == "certain" and one["prob"])
    ]
    return {**workflow, "bandits": bandits}


def _fingerprint(agent: Definition, lang: Language) -> list[Any]:
    say, toolbox, source = Wording(lang), agent.toolbox, agent.source or ""
    file = Path(source.rpartition(":")[0] if ".py:" in source else source)
    grounded = {
        tool: [[one.name, one.sources] if one.sources else one.name for one in arguments]
        for tool, arguments in agent.grounded_arguments.items()
    }
    return [
        source,
        sha256(file.read_bytes()).hexdigest() if file.is_absolute() else None,
        agent.schedule(say),
        [localized(agent.instructions, say), agent.chains],  # which `extends` may take elsewhere
        agent.builtin_tools,
        [*agent.rules_in_words(say), grounded],
        [toolbox.declaration(tool, say) for tool in toolbox.tools.values()],
        [(note.title, note.text) for note in agent.notes],
    ]


def digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
