"""A position in a thread's log, with the bank beside it. Every write goes through here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from memory_bandit.errors import InputError
from memory_bandit.memory.log.revisions import BankLog, Log, ThreadLog, cached_log
from memory_bandit.memory.markup import with_links_as
from memory_bandit.memory.note import FIRST_BANK_NUMBER, Note, id_of, number_of
from memory_bandit.memory.note_set import NoteChange, NoteSet
from memory_bandit.storage.database import Database
from memory_bandit.storage.erasures import NoteLog

MAX_BANK_NAME = 200

# Looks at the note set as it stands, and gives the changes to make or raises.
Plan = Callable[[NoteSet], Sequence[NoteChange]]


class LogPosition:
    def __init__(
        self,
        db: Database,
        thread: str | None,
        head: str | None,
        bank: str | None,
        shared: Sequence[str] = (),
    ):
        if thread is None and bank is None:
            raise InputError("Notes belong to a thread or to a bank; name one.")
        if bank is not None:
            check_bank_name(bank)
        self.db = db
        self.head = head
        self._own = None if thread is None else cached_log(ThreadLog, db, thread)
        self._bank = None if bank is None else cached_log(BankLog, db, bank)
        self.shared = {name: cached_log(BankLog, db, name) for name in shared if name != bank}

    @contextmanager
    def logs(self, with_shared: bool = False) -> Iterator[list[Log]]:
        """Return the thread's log at this head, then the banks' at their ends; all locked."""
        shared = list(self.shared.values()) if with_shared else []
        logs: list[Log] = [log for log in (self._own, self._bank, *shared) if log]
        with ExitStack() as locks:
            # One order for all, since one thread's bank may be another's shared one.
            for log in sorted(logs, key=lambda log: (log is not self._own, log.name)):
                locks.enter_context(log.lock)
            if self._own:
                self._own.move_to(self.db, self.head)
            if self._bank:
                self._check_room()
                self._bank.catch_up(self.db)
            for log in shared:
                log.catch_up(self.db)
            yield logs

    def shown(self, log: Log, note: Note) -> Note:
        """Return a note as the thread sees it. A shared bank's ids carry the bank's name."""
        if self.shared.get(log.name) is not log:
            return note

        def outside(key: str) -> str:
            return f"{log.name}:{number_of(key)}"

        return note._replace(
            id=outside(note.id),
            text=with_links_as(note.text, outside),
            read_only=True,
            evidence=list(map(outside, note.evidence)),
            superseded_by=note.superseded_by and outside(note.superseded_by),
        )

    def is_shared(self, note_id: str) -> bool:
        return not note_id.startswith("memory:") or note_id.count(":") > 1

    def in_bank(self, note_id: str) -> bool:
        return self._bank is not None and number_of(note_id) >= FIRST_BANK_NUMBER

    def log_of(self, note_id: str) -> NoteLog:
        if self._own and not (note_id and self.in_bank(note_id)):
            return NoteLog("thread", self._own.name)
        assert self._bank is not None
        return NoteLog("bank", self._bank.name)

    def write_own(self, plan: Plan) -> Sequence[NoteChange]:
        with self.logs():
            if self._own is None:
                raise InputError("Starting notes belong to a thread, never to a bank.")
            changes = plan(self._own.note_set)
            for change in changes:
                self._own.replay(*self._own.insert(self.db, change))
            self.head = self._own.head
            return changes

    def write_all(self, plan: Plan) -> Sequence[NoteChange]:
        """Write where new notes go, all or nothing. The plan itself must be safe to repeat."""
        if self._bank is None:
            return self.write_own(plan)
        with self.logs(), self._bank_to_ourselves(self._bank) as bank:
            changes = plan(bank.note_set)
            bank.append(self.db, changes)
            return changes

    def write(self, request: NoteChange, check: Callable[[], object] = lambda: None) -> str:
        """Make one change to a note that `check` accepts, or add one; the note's id."""
        target = request.get("id") or next(iter(request.get("ids", ())), None)

        def plan(note_set: NoteSet) -> list[NoteChange]:
            check()
            if target:
                return [request]
            note = {"id": id_of(note_set.next_number), **request["note"]}
            return [{**{k: v for k, v in request.items() if k != "note"}, "notes": [note]}]

        if self._bank is None or (self._own and target and not self.in_bank(target)):
            return target_of(self.write_own(plan)[0])
        if self._own is None:
            return target_of(self.write_all(plan)[0])
        return self._write_once(self._own, self._bank, request, plan)

    def _write_once(self, own: ThreadLog, bank: BankLog, request: NoteChange, plan: Plan) -> str:
        """Write to the bank once.

        The thread stores a receipt with the change, which a replay finds.
        """
        with self.logs():
            revision = own.receipt_id(bank.name, request)
            receipt = own.stored(self.db, revision)
            if receipt is None:
                with self._bank_to_ourselves(bank):
                    changes = plan(bank.note_set)
                    bank.append(self.db, changes)
                    receipt = {"op": "banked", "of": request["op"], "id": target_of(changes[0])}
                    inserted = own.insert(self.db, receipt, revision)
                own.replay(*inserted)
            self.head = revision
            return str(receipt["id"])

    @contextmanager
    def _bank_to_ourselves(self, bank: BankLog) -> Iterator[BankLog]:
        with self.db.transaction(serialize_on=f"bank:{bank.name}"):
            bank.catch_up(self.db)
            yield bank

    def _check_room(self) -> None:
        if self._own and self._own.note_set.next_number > FIRST_BANK_NUMBER:
            raise InputError(
                f"This thread cannot use a bank: its own ids reach {id_of(FIRST_BANK_NUMBER)}, "
                "where a bank's begin."
            )


def target_of(change: NoteChange) -> str:
    match change:
        case {"notes": [{"id": target}]} | {"ids": [target, *_]}:
            return str(target)
    return str(change["id"])


def check_bank_name(name: str) -> None:
    if not name.strip() or len(name) > MAX_BANK_NAME or not name.isprintable():
        raise InputError(f"A bank's name is 1 to {MAX_BANK_NAME} printable characters: {name!r}")
