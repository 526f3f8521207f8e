"""Takes erased text out of the threads that are due for it."""

import logging
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from functools import partial
from itertools import chain
from typing import Any

from memory_bandit.errors import StorageError, ThreadBusyError
from memory_bandit.memory.erasing import erase_own_notes, purge_own
from memory_bandit.memory.scrubbing import Scrubber
from memory_bandit.prompts import Wording
from memory_bandit.rules.arguments import Arguments
from memory_bandit.rules.record import MAY_HAVE_SUCCEEDED
from memory_bandit.state import Call, Json
from memory_bandit.storage import thread_erasures
from memory_bandit.storage.database import Database
from memory_bandit.storage.erasures import Erasure, NoteLog
from memory_bandit.storage.rewriting import owns_checkpoints, rewrite_checkpoints, rewrite_events
from memory_bandit.storage.threads import thread_names

log = logging.getLogger(__name__)


def finish_erasing(db: Database) -> None:
    _rewrite_due(db, None)
    _wipe(db)


def finish_erasing_or_warn(db: Database, held: str | None = None) -> None:
    """Do so within a run, which must not fail because another program is reading the file."""
    _rewrite_due(db, held)
    try:
        _wipe(db)
    except StorageError as error:
        log.warning("Erased text may be left in free space until this thread next runs. %s", error)


def _rewrite_due(db: Database, held: str | None) -> None:
    """Rewrite each due thread that is not running, and the one whose lock is `held`."""
    for thread in thread_erasures.threads_at(db, "due"):
        with suppress(ThreadBusyError), nullcontext() if thread == held else db.lock_thread(thread):
            _rewrite(db, thread)


def _wipe(db: Database) -> None:
    rewritten = thread_erasures.threads_at(db, "rewritten")
    purge_own(db, rewritten)
    db.wipe_free_space()
    thread_erasures.mark_done(db, rewritten)


def still_quoting(db: Database, erasures: Iterable[Erasure]) -> list[str]:
    """Name the threads that have not been rewritten, or whose checkpoints are out of reach."""
    names, left = thread_names(db), set()
    for erasure in erasures:
        stages = thread_erasures.threads_queued(db, erasure.id)
        for thread in erasure.threads:
            if stages.get(thread, "due") == "due" or not owns_checkpoints(db, thread):
                left.add(thread)
    return sorted(names[thread] for thread in left if thread in names)


def _rewrite(db: Database, thread: str) -> None:
    with db.transaction(serialize_on=thread):
        due, own = thread_erasures.take_due(db, thread), NoteLog("thread", thread).digest
        # Where a note was erased by its id, the other notes beside it stay.
        from_elsewhere = [one for key in due if not key.startswith(own) for one in due[key]]
        erase_own_notes(db, thread, Scrubber(from_elsewhere).pattern)
        scrubber = Scrubber([*chain(*due.values())])
        rewrite_events(db, thread, partial(_event_without, scrubber))
        if owns_checkpoints(db, thread):
            rewrite_checkpoints(db, thread, partial(_channel_without, scrubber))


def _event_without(scrubber: Scrubber, event: Json) -> Json:
    """A call keeps a digest of each argument that changes, so that a limit still counts it."""
    scrubbed: Json = scrubber.field("", event)
    if event.get("outcome") in MAY_HAVE_SUCCEEDED:
        old, new = Arguments.in_event(event), Arguments.in_event(scrubbed)
        if digests := {name: old.key(name) for name in new.shown if old.key(name) != new.key(name)}:
            scrubbed["digests"] = {**old.digests, **digests}
    return scrubbed


def _channel_without(scrubber: Scrubber, channel: str, value: Any) -> Any:
    scrubbed = scrubber.field(channel, value)
    return [*map(_stopped_if_changed, value, scrubbed)] if channel == "calls" else scrubbed


def _stopped_if_changed(old: Call, new: Call) -> Call:
    """A call that waits must not run with other arguments than it was made with."""
    if new["args"] == old["args"]:
        return new
    return {**new, "approval": None, "stopped": Wording("en")("memory.call_erased")}
