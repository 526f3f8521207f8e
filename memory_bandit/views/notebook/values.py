"""Plain lists, dicts and texts that a notebook shows as more than that."""

from copy import deepcopy
from html import escape
from typing import Any, Self

from memory_bandit.common.event_lines import entry_text, odds_text
from memory_bandit.state import Json
from memory_bandit.state import Schedule as StoredSchedule
from memory_bandit.views.notebook.threads import rendered
from memory_bandit.workflows.entries import is_mandatory, workflow_id

NOTES_SHOWN = 20


class Notes(list[Json]):
    def _repr_html_(self) -> str:
        return notes_html(self, len(self))


def notes_html(notes: list[Json], total: int, heading: str = "") -> str:
    """Render notes, last written first, and read-only ones after all others."""
    ranked = sorted(notes, key=lambda note: (not note["read_only"], note["updated_at"]))[::-1]
    return rendered("notes", heading=heading, notes=ranked[:NOTES_SHOWN], total=total)


class Schedule(dict[str, list[Json]]):
    @classmethod
    def of(cls, stored: StoredSchedule | None) -> Self:
        workflows: Any = stored["workflows"] if stored else {}
        return cls({name: deepcopy(workflow["bandits"]) for name, workflow in workflows.items()})

    def __missing__(self, name: str) -> list[Json]:
        """Find a workflow by its agent's own name for it, such as `main`."""
        if workflow_id(name) not in self:
            raise KeyError(f"{name!r}; the workflows are {', '.join(self)}")
        return self[workflow_id(name)]

    def _repr_html_(self) -> str:
        return rendered(
            "schedule", workflows={name: [*map(_row, own)] for name, own in self.items()}
        )


def _row(entry: Any) -> Json:
    marks = [
        "mandatory" if is_mandatory(entry) else entry["pin"] and f"pin: {entry['pin']}",
        entry["exec_mode"] == "once" and "once",
        entry["learn"] and "learns",
        entry["when"] and f"when {entry['when']}",
    ]
    shown = {"name": entry_text(entry), "odds": odds_text(entry), "marks": [*filter(None, marks)]}
    return {**entry, **shown}


class Page(str):
    """A whole HTML page. Its frame keeps its script away from the notebook."""

    def _repr_html_(self) -> str:
        look = "width:100%;height:1000px;border:1px solid #8886;border-radius:12px"
        frame = f'title="Report" sandbox="allow-scripts" style="{look}" srcdoc="{escape(self)}"'
        return f"<div><iframe {frame}></iframe></div>"

    def __repr__(self) -> str:
        return f"<an HTML page of {len(self):,} characters>"
