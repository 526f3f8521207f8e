"""Follows each note from the draw that wrote it to the turns that read it, for learning."""

from dataclasses import dataclass, field

from memory_bandit.rules.arguments import Json


@dataclass
class NoteTrail:
    """Entries are known by their keys, and only those that learn are followed."""

    wrote: set[str] = field(default_factory=set)  # in this turn
    read: list[tuple[str, int]] = field(default_factory=list)  # the writer, and turns since then
    _turns: int = 0
    _owed: dict[str, str | None] = field(default_factory=dict)  # by open workflow
    _writers: dict[str, dict[str, int]] = field(default_factory=dict)  # by note, with the turn

    def follow(self, event: Json) -> None:
        match event["type"]:
            case "turn_end":
                self.wrote, self.read, self._owed = set(), [], {}
                self._turns += 1
            case "draw" if event["hits"] or "every" not in event:
                self._owed[event["workflow"]] = event.get("entry") if event["hits"] else None
            case "workflow_pop":
                self._owed.pop(event["workflow"], None)
            case "tool" if written := event.get("notes_written"):
                now = dict.fromkeys(filter(None, self._owed.values()), self._turns)
                self.wrote.update(now)
                self._writers |= {one: now | self._writers.get(one, {}) for one in written if now}
            case "tool" if shown := event.get("notes_shown"):
                # A search lists other notes too, whatever they are worth. Its best hit is first.
                writers = self._writers.get(shown[0], {}).items()
                self.read += [(key, self._turns - turn) for key, turn in writers]
