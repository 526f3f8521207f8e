"""Images and PDFs."""

import base64
import random

import pytest
from langchain_core.messages import HumanMessage

from memory_bandit import Agent, InputError
from memory_bandit.models.request import media_in
from memory_bandit.storage.checkpoints.snapshots import SnapshotReader
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.forks import fork_thread
from memory_bandit.storage.threads import find_thread, thread_id
from memory_bandit.testing import ObedientModel, ScriptedModel, call, together
from tests.support.processes import mbw
from tests.support.standins.openai_chat import OpenAIChatStandin
from tests.support.standins.players import STANDINS, WITH_THE_CLIENTS, obedient, serving

TALKER = Agent(workflows={"main": ["reply"]})
PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n" + b"picture").decode()
PDF = base64.b64encode(b"%PDF-1.7 document").decode()
IMAGE = {"type": "image", "base64": PNG, "mime_type": "image/png"}
WORDS = {"type": "text", "text": "What is this?"}


def screenshot() -> list:
    """Take one."""
    return [{"type": "text", "text": "Here."}, IMAGE]


@pytest.mark.parametrize(
    "message",
    [
        [WORDS, IMAGE],
        [IMAGE | {"mime_type": "image/jpeg"}],
        HumanMessage(
            [WORDS, {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG}"}}]
        ),
        [{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}],
    ],
)
@pytest.mark.parametrize("protocol", ["native", "text"])
def test_an_image_in_any_spelling_reaches_the_model_in_this_turn_and_the_next(message, protocol):
    model = ObedientModel()
    for said in (message, "And now?"):
        assert TALKER.run(said, thread="t", model=model, protocol=protocol).reply
    assert [media_in(*seen.messages) for seen in model.seen] == [[IMAGE], [IMAGE]]
    assert PNG not in str(TALKER.ledger("t"))


def test_a_tools_image_follows_the_last_result_and_is_stored_once():
    agent, db = Agent(tools=[screenshot], workflows={"main": ["reply"]}), shared_database()
    model = ScriptedModel(together(call("screenshot"), call("screenshot")), "Seen.", "Still.")
    agent.run("Look.", thread="t", model=model)
    assert [one.type for one in model.seen[1].messages] == ["human", "ai", "tool", "tool", "human"]
    assert db.rows("SELECT count(*) FROM attachments") == [(1,)]
    fork_thread(db, find_thread(db, "t"), 1, "fork")
    agent.delete("t")
    agent.run("Again.", thread="fork", model=model)
    assert media_in(*model.seen[2].messages) == [IMAGE, IMAGE]
    agent.delete("fork")
    assert db.rows("SELECT count(*) FROM attachments") == [(0,)]


def test_a_large_image_leaves_checkpoints_as_small_as_without():
    data = base64.b64encode(b"\x89PNG" + random.Random(0).randbytes(5 * 2**20)).decode()
    db, sizes = shared_database(), []
    for thread, message in (("plain", [WORDS]), ("image", [WORDS, IMAGE | {"base64": data}])):
        TALKER.run(message, thread=thread, model=ObedientModel(), seed=0)
        ids = db.rows(
            "SELECT thread_id, id FROM snapshots WHERE thread_id = ?", [thread_id(thread)]
        )
        sizes.append(max(len(SnapshotReader(db).read(*key).data) for key in ids))
    print(f"largest checkpoint, without and with the image: {sizes}")
    assert sizes[1] < 1.1 * sizes[0]


@pytest.mark.parametrize(
    ("block", "said"),
    [
        (IMAGE | {"base64": "QUJD"}, "is no PNG"),
        (IMAGE | {"base64": "é"}, "not base64"),
        (IMAGE | {"base64": "A" * 30_000_000}, "at most 20 MB"),
        ({"type": "image", "url": "file:///a.png"}, "http"),
    ],
    ids=["kind", "encoding", "size", "url"],
)
def test_what_no_model_could_be_shown_is_refused(block, said):
    with pytest.raises(InputError, match=said):
        TALKER.run([WORDS, block], model=ScriptedModel())


def test_a_model_that_refuses_images_is_told_of_them_and_the_thread_goes_on(caplog):
    class Refused(Exception):
        status_code = 400

    model = ScriptedModel(
        otherwise=lambda seen: Refused("No.") if media_in(*seen.messages) else "Hm."
    )
    assert TALKER.run([WORDS, IMAGE], model=model).reply == "Hm."
    assert "cannot be shown" in model.seen[-1].text and "without attached files" in caplog.text


def test_more_images_than_the_window_holds_are_dropped():
    model = ObedientModel()
    assert TALKER.run([WORDS, *[IMAGE] * 10], model=model, context_window=4000).reply
    assert "cannot be shown" in model.seen[-1].text


@WITH_THE_CLIENTS
@pytest.mark.parametrize("provider", ["anthropic", "responses", "chat", "ollama"])
def test_real_clients_send_them(provider, monkeypatch):
    pdf = [{"type": "file", "base64": PDF, "mime_type": "application/pdf"}] * (provider != "ollama")
    agent = Agent(tools=[screenshot], workflows={"main": ["screenshot", "reply"]})
    with serving(STANDINS[provider](obedient), monkeypatch) as server:
        assert agent.run([WORDS, *pdf], model=server.spec).reply
    sent = str(server.requests[-1].body)
    assert PNG in sent and (PDF in sent) == bool(pdf)


@WITH_THE_CLIENTS
def test_a_file_that_the_client_cannot_send_costs_only_that_file(monkeypatch):
    pdf = {"type": "file", "base64": PDF, "mime_type": "application/pdf"}
    with serving(STANDINS["ollama"](obedient), monkeypatch) as server:
        for said in ([WORDS, pdf, IMAGE], "And now?"):
            assert TALKER.run(said, thread="t", model=server.spec).reply
    assert "cannot be shown" in server.requests[-1].text and PNG in str(server.requests[-1].body)


@WITH_THE_CLIENTS
@pytest.mark.parametrize("provider", ["anthropic", "chat"])
def test_too_many_bytes_cost_the_older_files_and_not_the_window(provider, monkeypatch):
    first, second = (base64.b64encode(b"\x89PNG" + fill * 60_000).decode() for fill in (b"a", b"b"))
    long = "Some words. " * 1500 + "The end."
    with serving(STANDINS[provider](obedient, max_bytes=150_000), monkeypatch) as server:
        for said in ([IMAGE | {"base64": first}], [IMAGE | {"base64": second}], long):
            assert TALKER.run(said, thread="t", model=server.spec).reply
    sent = str(server.requests[-1].body)
    assert (first in sent, second in sent, long in sent) == (False, True, True)


def test_gemini_is_given_a_link_and_a_dead_one_costs_only_the_image(gemini):
    with OpenAIChatStandin(obedient) as site:
        site._lookup = lambda request: pytest.fail("the link was fetched")
        link = {"type": "image", "url": f"{site.url}/cat.png"}
        assert TALKER.run([WORDS, link, IMAGE], thread="t").reply
        assert link["url"] in str(gemini.requests[-1].body)
        gemini.dead_links = [link["url"]]
        assert TALKER.run("And now?", thread="t").reply and TALKER.run("Well?", thread="t").reply
    assert gemini.requests.pop(1).rejection and "inlineData" in str(gemini.requests[-1].body)


def test_gemini_is_shown_heic_and_no_gif(gemini):
    kinds = (b"GIF89a", b"\0\0\0\x18ftypheic")
    files = [{"type": "image", "base64": base64.b64encode(kind).decode()} for kind in kinds]
    assert TALKER.run([WORDS, *files]).reply
    sent = str(gemini.requests[-1].body)
    assert sent.count("inlineData") == 1 and "image/heic" in sent and "cannot be shown" in sent


def test_the_command_line_attaches_a_file(tmp_path, gemini):
    (path := tmp_path / "a.pdf").write_bytes(base64.b64decode(PDF))
    mbw("run", "assistant", "--attach", path, "--input", "Read it.", "--embeddings", "none")
    assert any("application/pdf" in str(request.body) for request in gemini.requests)
    path.write_text("Plain text.")
    assert "is no PNG" in mbw("run", "assistant", "--attach", path, status=2).stderr
