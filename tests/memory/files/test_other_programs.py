"""What ChatGPT and Generative Agents write."""

import json
import zipfile

import pytest

from memory_bandit import Bank, InputError
from memory_bandit.memory.note import digest

CITED = "It opens at nine. \ue200cite\ue202turn0search1\ue201"


@pytest.fixture
def bank():
    return Bank("me", embeddings="none")


def chat(key, role, *parts):
    message = {"id": key, "author": {"role": role}, "content": {"parts": parts}}
    return json.dumps([{"title": "Trip", "mapping": {key: {"message": message}}}])


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def test_a_zip_with_several_files_voice_and_marks(bank, tmp_path):
    voice = {"content_type": "audio_transcription", "text": "My ferry is at six."}
    entity = 'Visit \ue200entity\ue202["city","Kyoto",0]\ue201 first.'
    files = {
        "conversations-001.json": chat("b", "assistant", CITED, entity),
        "conversations-000.json": chat("a", "user", voice, {"content_type": "audio_asset_pointer"}),
        "shared_conversations.json": "[1]",
    }
    assert bank.import_from(zipped(tmp_path / "Export.ZIP", files)) == 2
    assert [(note["speaker"], note["text"]) for note in bank.export()] == [
        ("user", "My ferry is at six."),
        ("assistant", "It opens at nine.\nVisit Kyoto first."),
    ]


def test_an_answer_that_an_earlier_release_imported_has_its_speaker_and_is_not_doubled(
    bank, tmp_path
):
    title = "Assistant: Trip"
    note = {"id": "memory:100000", "title": title, "text": CITED, "kind": "chat", "source_id": "b"}
    old = {"op": "add", "notes": [note], "digests": [digest("", "b", title, CITED)]}
    bank._memory.position.write_all(lambda notes: [old])
    (path := tmp_path / "conversations.json").write_text(chat("b", "assistant", CITED))
    assert (bank.import_from(path), bank.list()[0]["speaker"]) == (0, "assistant")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"a.md": "Text."}, "no ChatGPT export"),
        ({"conversations.json": "[{"}, "conversations.json:1: not valid JSON"),
        ({"conversations.json": " " * 2000}, "too large unpacked"),
        (None, "cannot be read as a zip"),
    ],
)
def test_any_other_zip_is_refused_with_the_cause(bank, tmp_path, monkeypatch, files, said):
    monkeypatch.setattr("memory_bandit.memory.files.reading.MAX_FILE_BYTES", 1000)
    (path := tmp_path / "a.zip").write_text("No zip.")
    with pytest.raises(InputError, match=said):
        bank.import_from(zipped(path, files) if files else path)


def test_the_nodes_of_generative_agents_keep_their_fields_and_evidence(bank, tmp_path):
    def node(kind, description, filling=None, **more):
        triple = {"subject": "Isabella", "predicate": "is", "object": "baking"}
        dates = {"created": "2023-02-13 00:00:20", "expiration": None}
        given = {"type": kind, "description": description, "filling": filling, "node_count": 9}
        return {
            **triple,
            **dates,
            "depth": 0,
            "poignancy": 3,
            "keywords": ["cafe"],
            **given,
            **more,
        }

    ends = {"expiration": "2023-03-15 00:00:20", "depth": 1}
    nodes = {
        "node_10": node("thought", "She likes it", ["node_2", "node_77"], **ends),
        "node_3": node("chat", "About a party", [["Isabella", "Come!"], ["Klaus", "Yes."]]),
        "node_2": node("event", "She bakes"),
    }
    (path := tmp_path / "nodes.json").write_text(json.dumps(nodes, indent=2))
    assert [bank.import_from(path), bank.import_from(path)] == [3, 0]
    event, talk, thought = bank.export()
    assert (event["kind"], event["source_id"], event["poignancy"]) == ("event", "node_2", 3)
    assert (event["object"], event["keywords"]) == ("baking", ["cafe"])
    assert event["created_at"].startswith("2023-02-13T00:00:20")
    assert talk["text"] == "About a party\nIsabella: Come!\nKlaus: Yes."
    assert (thought["evidence"], thought["valid_until"]) == ([event["id"]], "2023-03-15")
    path.write_text(json.dumps({"node_4": node("event", "Odd", poignancy=40)}))
    with pytest.raises(InputError, match="node_4: poignancy"):
        bank.import_from(path)


def test_a_speaker_is_the_same_however_it_is_typed(bank, tmp_path):
    (path := tmp_path / "conversations.json").write_text(chat("a", "USER ", "Hello."))
    bank.import_from(path)
    for speaker in ("Assistant", " Ａｎｎ "):
        bank.add("", "Hi.", kind="chat", speaker=speaker)
    assert [note["speaker"] for note in bank.export()] == ["user", "assistant", "Ann"]


def test_a_time_that_is_not_in_seconds_is_refused(bank, tmp_path):
    [conversation] = json.loads(chat("a", "user", "Hello."))
    (path := tmp_path / "c.json").write_text(json.dumps([conversation | {"create_time": 1.7e12}]))
    with pytest.raises(InputError, match="create_time is in seconds"):
        bank.import_from(path)
