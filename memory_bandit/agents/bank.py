"""A bank of notes, for use from Python."""

from __future__ import annotations

import builtins
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memory_bandit.erasing.dropping import drop_bank, remark_on_readers, why_unknown
from memory_bandit.errors import InputError, Refusal
from memory_bandit.memory.dates import When, span_between, zone_named
from memory_bandit.memory.fields import checked_fields
from memory_bandit.memory.files.import_export import (
    exported,
    exported_notes,
    exported_profile,
    import_notes,
    index_imported,
    latest_first,
    write_json_lines,
)
from memory_bandit.memory.files.reading import read_notes
from memory_bandit.memory.log.position import check_bank_name
from memory_bandit.memory.met import in_a_tool
from memory_bandit.memory.store import Memory
from memory_bandit.models.embeddings import default_embeddings, load_embedder
from memory_bandit.models.reranking import load_reranker
from memory_bandit.settings import Language, checked_settings
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.note_tables import warn_if_mistyped

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings
    from langchain_core.tools import BaseTool

Record = dict[str, Any]
log = logging.getLogger(__name__)


class Bank:
    """The lasting memory that threads share under `bank=name`. Safe across threads and processes.

    Notes and hits are dicts with the keys that `mbw memory` prints with `--json`. An unknown id or
    a bad field raises `InputError`. A notebook shows its latest notes as HTML.

    Args:
        name: 1 to 200 printable characters. The first write creates the bank.
        db: The database, as for a run.
        embeddings: As for a run: a spec, or a LangChain `Embeddings`.
        rerank: As for a run.
        timezone: As for a run.
    """

    def __init__(
        self,
        name: str,
        db: str | Path | None = None,
        embeddings: str | Embeddings | None = None,
        rerank: str | None = None,
        timezone: str | None = None,
    ) -> None:
        check_bank_name(name)
        self.name = name
        self._zone = zone_named(timezone)
        self._embedder = load_embedder(default_embeddings() if embeddings is None else embeddings)
        self._reranker = load_reranker(rerank)
        self._db = shared_database(db)
        warn_if_mistyped(self._db, name)

    @property
    def _memory(self) -> Memory:
        return Memory(
            self._db,
            thread=None,
            head=None,
            bank=self.name,
            embedder=self._embedder,
            reranker=self._reranker,
            zone=self._zone,
        )

    def add(self, title: str, text: str, **fields: Any) -> str:
        """Write a note.

        Args:
            title: Its title, which may be empty.
            text: Its text.
            **fields: Any other fields of an exported note. `supersedes` is the id, or ids, of notes
                that it makes outdated.

        Returns:
            The new note's id.
        """
        given = fields.pop("supersedes", None) or ()
        outdated = [
            self._memory.named(one).id for one in ([given] if isinstance(given, str) else given)
        ]
        fields.setdefault("updated_at", fields.get("created_at"))
        checked = checked_fields({"title": title or "", "text": text or "", **fields})
        try:
            return self._memory.add(supersedes=outdated, **checked)
        except Refusal as refusal:
            raise InputError(
                f"{refusal.values['id']} is read-only; mark it with update()."
            ) from None

    def get(self, id: str) -> Record:
        """Return the note, or raise `InputError` if there is none."""
        return exported(self._memory.shown(self._memory.named(id)))

    def update(self, id: str, **fields: Any) -> Record:
        """Change a note, also a read-only one. The earlier text stays stored until it is erased.

        Args:
            id: The note's id.
            **fields: The new values. `None` puts a field back to its default.

        Returns:
            The note as it now stands.
        """
        self._memory.update(key := self._memory.named(id).id, fields)
        return self.get(key)

    def erase(
        self, id: str, threads: bool = False, words: Sequence[str] | None = None
    ) -> builtins.list[str]:
        """Remove a note and its earlier versions from every file. This cannot be undone.

        Args:
            id: The note's id. It may be deleted already.
            threads: Whether to take its text out of the threads that said, wrote or were shown it.
            words: What to take out of those, beside the note's own text. Default: all its words but
                stop words.

        Returns:
            The names of the threads that still hold it.
        """
        from memory_bandit.erasing.erase import erasing_of, warnings_about
        from memory_bandit.erasing.threads import finish_erasing

        erasing = erasing_of(self._memory, id, [words] if isinstance(words, str) else words)
        facts = erasing.summary(threads=threads, with_words=False)
        erasing.commit(threads=threads)
        finish_erasing(self._db)
        for remark in warnings_about(facts):
            log.warning("%s", remark)
        return erasing.still_holding()

    def drop(self, threads: bool = False) -> builtins.list[str]:
        """Erase the whole bank. This cannot be undone.

        Args:
            threads: Whether to delete every thread that used it.

        Returns:
            The names of those threads.

        Raises:
            ThreadBusyError: If a thread to delete is running. Nothing is removed then.
        """
        if remark := why_unknown(self._db, self.name):
            log.warning("Nothing to drop. %s", remark)
        users = drop_bank(self._db, self.name, threads)
        if remark := remark_on_readers(self._db, self.name):
            log.warning("%s", remark)
        return users

    def import_from(
        self, path: str | Path, sync: bool = False, *, encoding: str | None = None
    ) -> int:
        """Add the notes of a file or a folder, all or nothing.

        Args:
            path: The file or folder.
            sync: Whether notes that came from that path follow its edits and deletions.
            encoding: That of files which are not Unicode.

        Returns:
            How many notes were new.

        Raises:
            InputError: If a file cannot be read. The message names the file and the line.
        """
        batch = read_notes(Path(path), encoding=encoding, may_be_empty=sync)
        added = import_notes(self._memory, batch, Path(path), sync).added
        index_imported(self._memory)
        return added

    def export(self, path: str | Path | None = None) -> builtins.list[Record]:
        """Return every note, oldest first. With a path, also write them there as JSON Lines."""
        records = self._shown([*exported_notes(self._memory)])
        if path is not None:
            write_json_lines(Path(path), records)
        return records

    def list(self, top: int | None = None) -> builtins.list[Record]:
        """Return the notes, last written first: all, or the first `top`."""
        return self._shown([*map(exported, latest_first(self._memory)[: _checked(top)])])

    def profile(self) -> builtins.list[Record]:
        """List the pinned notes that still hold, oldest first.

        `shown` tells whether one fits the profile, and `sources` holds the notes that it cites.
        """
        lines = self._shown(exported_profile(self._memory))
        self._shown([source for line in lines for source in line["sources"]])
        return lines

    def search(
        self,
        query: str,
        *,
        words: bool = False,
        top: int = 10,
        since: When = None,
        until: When = None,
    ) -> builtins.list[Record]:
        """Search by meaning and words together.

        Args:
            query: What to look for.
            words: Whether to search by exact words, in the query language, instead.
            top: The most hits to return.
            since: The earliest date of a hit.
            until: The latest.

        Returns:
            The hits, best first.
        """
        search, span = self._memory.search, span_between(since, until, self._zone)
        _checked(top)
        hits = (
            search.words(query, top, span=span)
            if words
            else search.semantic(query, top, span=span).hits
        )
        return self._shown([hit.record() for hit in hits])

    def _shown(self, records: builtins.list[Record]) -> builtins.list[Record]:
        """Within a tool, record what the thread is given, so that erasing finds it."""
        memory = self._memory
        for note in (memory.get(one["id"]) for one in records) if in_a_tool.get() else ():
            if note:
                memory.shown(note)
        return records

    def as_tools(self, lang: Language = "en") -> builtins.list[BaseTool]:
        """Return the note tools on this bank, as LangChain tools for any agent."""
        from memory_bandit.tools.builtin.for_other_agents import note_tools

        return note_tools(lambda: self._memory, checked_settings({"lang": lang})["lang"])

    def _repr_html_(self) -> str:
        from memory_bandit.views.notebook.values import (  # it loads LangGraph
            NOTES_SHOWN,
            notes_html,
        )

        notes = self._memory.notes()
        latest = sorted(notes, key=lambda note: note.updated_at)[-NOTES_SHOWN:]
        return notes_html([*map(exported, latest)], len(notes), self.name)


def _checked(top: int | None) -> int | None:
    if top is not None and top < 1:
        raise InputError(f"top must be at least 1, not {top}")
    return top
