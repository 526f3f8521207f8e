"""Which threads were started by which. A fork shares the children that its source had by then."""

from itertools import count

from memory_bandit.errors import InputError
from memory_bandit.storage.database import Database
from memory_bandit.storage.threads import (
    MAX_NAME_LENGTH,
    ThreadRecord,
    register_thread,
    thread_id,
    thread_record,
)


def register_child(db: Database, parent: str, stem: str, agent: str, source: str | None) -> str:
    """Make a thread whose name begins with its parent's, and give that name."""
    record = thread_record(db, parent)
    name = f"{record.name if record else parent}/{stem}"
    if len(name) > MAX_NAME_LENGTH - 10:
        name = f"{parent[:100]}/{stem}"
    with db.transaction(serialize_on=parent):
        names = (f"{name}.{number}" if number > 1 else name for number in count(1))
        free = next(one for one in names if not thread_record(db, thread_id(one)))
        register_thread(db, thread_id(free), free, agent, source)
        link_child(db, parent, thread_id(free))
    return free


def link_child(db: Database, parent: str, child: str) -> None:
    db.execute("INSERT INTO children VALUES (?, ?) ON CONFLICT DO NOTHING", (parent, child))


def children_of(db: Database, parent: str) -> list[str]:
    rows = db.rows("SELECT child FROM children WHERE thread_id = ? ORDER BY child", [parent])
    return [child for (child,) in rows]


def parents_of(db: Database, child: str) -> list[str]:
    return [
        parent for (parent,) in db.rows("SELECT thread_id FROM children WHERE child = ?", [child])
    ]


def refuse_a_child(db: Database, thread: ThreadRecord) -> None:
    """Run by itself, a child would act on a request that its parent has changed or withdrawn."""
    parents = parents_of(db, thread.id) if "/" in thread.name else []  # spares most runs a scan
    if parent := next(filter(None, (thread_record(db, one) for one in parents)), None):
        refuse_a_child(db, parent)
        raise InputError(
            f"A child runs only through the thread that started it. Answer or resume "
            f"{parent.name!r}."
        )
