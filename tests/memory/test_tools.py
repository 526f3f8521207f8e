import numpy as np
import pytest
from pydantic import ValidationError

from memory_bandit.errors import Refusal
from memory_bandit.memory.note import MAX_TEXT, StartingNote
from memory_bandit.memory.starting_notes import harness_notes
from memory_bandit.prompts import LANGUAGES, Wording
from memory_bandit.tools.builtin.notes import NOTE_TOOLS
from memory_bandit.tools.tool import ToolContext
from tests.memory.helpers import memory_of

TOOLS = {tool.name: tool for tool in NOTE_TOOLS}
MAP = "■■■\n■ Ｓ■\n■■■"


class Desk:
    def __init__(self, db, lang):
        self.lang, self.say, self.memory = lang, Wording(lang), memory_of(db)
        notes = [
            StartingNote("Cave map", MAP, 9999),
            StartingNote("Log", "At (1, 1).", None, False),
        ]
        self.memory.seed(harness_notes(self.say) + notes, ["bear"])

    def call(self, name, *, scheduled=False, **args):
        bench = ToolContext(
            state={},
            toolbox=None,
            memory=lambda: self.memory,
            random=lambda: np.random.default_rng(0),
            lang=self.lang,
            scheduled=scheduled,
        )
        return TOOLS[name].run(args, bench)


@pytest.fixture(params=LANGUAGES)
def desk(db, request):
    return Desk(db, request.param)


def test_every_tool_is_described_and_four_write(desk):
    assert all(tool.description(desk.say) for tool in NOTE_TOOLS)
    assert sum(tool.writes for tool in NOTE_TOOLS) == 4


def test_a_read_gives_the_text_verbatim_with_its_backlinks_and_is_counted(desk):
    desk.call("memory_new", title="Route", text="From [memory:9999, 1000]")
    read = desk.call("memory_read", memory_id=9999)
    heading, rest = read.text.split("\n", 1)
    assert heading.startswith("[memory:9999] Cave map")
    assert rest.startswith(MAP + "\n") and rest.endswith("memory:1001")
    assert (read.target, "■" in read.short) == ("memory:9999", False)
    desk.call("memory_read", memory_id="[memory:9999]", scheduled=True)
    desk.call("memory_words_search", search_str="cave")
    assert desk.memory.get("9999").access_count == 1.4


def test_edits(desk):
    desk.call("memory_new", title="A wall", text="wall, wall")
    desk.call("memory_update_string", memory_id="1001", from_str="wall", to_str="door")
    desk.call("memory_append_string", memory_id="1001", string_to_append="C:\\new")
    desk.call("memory_append_string", memory_id="1001", string_to_append="b", separator="\\n-\\n")
    assert desk.memory.get("1001")[1:3] == ("A door", "door, door\nC:\\new\n-\nb")
    desk.call("memory_delete", memory_id="1001")
    assert desk.memory.get("1001") is None


def test_a_link_that_leads_nowhere_is_pointed_out(desk):
    written = desk.call("memory_new", title="t", text="[memory:old_map] [memory:1000, memory:55]")
    assert written.ok
    assert "memory:old_map, memory:55" in written.text


def test_recent_leaves_out_untouched_starting_notes(desk):
    assert "Cave map" not in desk.call("memory_list_recent").text
    desk.call("memory_new", title="New", text="x")
    desk.call("memory_append_string", memory_id="1000", string_to_append="more")
    lines = desk.call("memory_list_recent").text.splitlines()
    assert [line.partition(" (")[0] for line in lines] == ["[memory:1000] Log", "[memory:1001] New"]


def test_random_lists_writable_notes_first_and_results_are_bounded(desk):
    assert desk.call("memory_list_random", top_n=5).text.startswith("[memory:1000] Log\n")
    for _ in range(70):
        desk.memory.add("t" * 300, "bear " * 999)
    assert "memory:99" not in desk.call("memory_list_random", top_n=5).text
    assert len(desk.call("memory_list_random", top_n=10**30).text.splitlines()) == 50
    found = desk.call("memory_words_search", search_str="bear")
    assert len(found.text) < 2600 and len(found.short) < 60
    with pytest.raises(ValidationError):
        desk.call("memory_list_recent", top_n=0)


def test_searches_say_how_they_ranked_and_what_to_try(desk):
    found = desk.call("memory_semantic_search", search_str="where is the cave?").text
    assert found.startswith("[memory:9999]") and found.endswith(desk.say("memory.no_embedder"))
    assert "OR" in desk.call("memory_words_search", search_str="cave zebra").text
    assert desk.call("imagine_keywords", thought="a bear").text.startswith("bear (0.")


EDIT = {"from_str": "At (2, 1).", "to_str": "x"}
ADD = {"string_to_append": "x"}


@pytest.mark.parametrize(
    ("name", "args", "shown"),
    [
        ("memory_update_string", {"memory_id": "plan", **EDIT}, '"/sys/update_plan"'),
        ("memory_append_string", {"memory_id": "Scratchpad", **ADD}, "update_scratchpad(new_"),
        ("memory_read", {"memory_id": "memory:core_context"}, '"/sys/show_core"'),
        ("memory_read", {"memory_id": "cave_notes_01"}, "[memory:9999] Cave map"),
        ("memory_read", {"memory_id": ""}, 'memory_read(memory_id="memory:9998")'),
        ("memory_read", {"memory_id": "memory:1040"}, "memory:1000"),
        ("memory_update_string", {"memory_id": "9999", **EDIT}, "memory_new("),
        ("memory_append_string", {"memory_id": "9997", **ADD}, "[memory:9997]"),
        ("memory_delete", {"memory_id": "9999"}, "memory_new("),
        ("memory_update_string", {"memory_id": "1000", **EDIT}, "At (1, 1)."),
        ("memory_update_string", {"memory_id": "1000", **EDIT, "from_str": ""}, "memory_append_"),
        ("memory_append_string", {"memory_id": "1000", "string_to_append": " "}, "memory_append_"),
        ("memory_new", {"title": "t", "text": ""}, "memory_new("),
        ("memory_new", {"title": "t", "text": "x" * (MAX_TEXT + 1)}, str(MAX_TEXT)),
        ("memory_words_search", {"search_str": " "}, "memory_words_search("),
    ],
)
def test_a_mistake_changes_nothing_and_shows_the_right_call(desk, name, args, shown):
    head = desk.memory.head
    with pytest.raises(Refusal) as refused:
        desk.call(name, **args)
    assert shown in desk.say(refused.value.key, **refused.value.values)
    assert desk.memory.head == head
