"""Opens the notes of the bank or thread that a command names."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from memory_bandit.cli.ui.terminal import tell
from memory_bandit.errors import InputError
from memory_bandit.memory.dates import zone_named
from memory_bandit.memory.store import Memory
from memory_bandit.models.embeddings import Embedder, default_embeddings, load_embedder
from memory_bandit.models.reranking import load_reranker
from memory_bandit.storage.connect import open_database
from memory_bandit.storage.note_tables import warn_if_mistyped, why_no_notes
from memory_bandit.storage.threads import find_thread


@contextmanager
def opened_memory(
    location: str | None,
    bank: str | None,
    thread: str | None,
    embeddings: str | None = "none",
    rerank: str | None = None,
    *,
    writing: bool = False,
    create: bool = True,
    timezone: str | None = None,
) -> Iterator[tuple[Memory, Callable[[], None]]]:
    """Return the notes, and a function that makes what was written to them part of the thread."""
    if (bank is None) == (thread is None):
        raise InputError("Give either --bank NAME or --thread NAME.")
    with ExitStack() as stack:
        db = stack.enter_context(
            closing(open_database(location, create=create and writing and not thread))
        )
        if thread is None:
            memory = Memory(
                db,
                thread=None,
                head=None,
                bank=bank,
                embedder=_embedder(embeddings),
                zone=zone_named(timezone),
                reranker=load_reranker(rerank),
            )
            if not writing and (remark := why_no_notes(db, str(bank))):
                tell(remark)
            elif writing:
                warn_if_mistyped(db, str(bank))
            yield memory, lambda: None
            return

        from memory_bandit.hosting.stored_threads import set_values, thread_state

        record = find_thread(db, thread)
        if writing:
            stack.enter_context(db.lock_thread(record.id))
        state = thread_state(db, record)
        memory = Memory(
            db,
            thread=record.id,
            head=state.get("notes"),
            bank=state["settings"]["bank"],
            embedder=_embedder(embeddings, state["settings"]["embeddings"]),
            turn=state["turn"]["number"] if "turn" in state else 0,
            zone=zone_named(timezone or state["settings"].get("timezone")),
            reranker=load_reranker(rerank),
        )

        def keep() -> None:
            if memory.head and memory.head != state.get("notes"):
                set_values(db, record, {"notes": memory.head})

        yield memory, keep


def _embedder(asked: str | None, threads_own: str | None = None) -> Embedder | None:
    if asked is None and threads_own:
        with suppress(InputError):  # it may need a key, or an object, that is not at hand
            return load_embedder(threads_own)
    return load_embedder(default_embeddings() if asked is None else asked)
