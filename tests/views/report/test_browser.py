"""The page in headless Chromium. `visit` also fails a test on any error or request."""

import pytest

from memory_bandit import Agent, Bank, Progress, Task
from memory_bandit.errors import ModelError
from memory_bandit.testing import ScriptedModel, call
from memory_bandit.testing.models import obediently
from tests.fixtures.make_format_6 import CLERK, DESK, play
from tests.views.report.threads import reported, talker, texts, turn

pytestmark = pytest.mark.xdist_group("report")  # one worker plays the game
MARKUP = '</script><!--<script><img src=x onerror="console.log(1)">{{ 7*7 }}&amp;'


def test_the_header_says_who_played(visit, game, chat):
    header = visit(game[1]).inner_text("header")
    assert "baseline, which is rule-based and not a language model" in header
    assert "Score 100 Turns 28" in " ".join(header.split())
    assert "rule-based" not in visit(chat).inner_text("header")


def test_buttons_keys_and_slider_move_the_player(visit, game):
    page = visit(game[1])

    def place():
        return page.inner_text("#step-title"), page.get_attribute(".maze", "aria-label")[-6:]

    assert place() == ("Turn 1", "(4, 7)")
    page.check("#moment input")
    assert place() == ("Turn 1", "(4, 8)")
    page.uncheck("#moment input")
    page.get_by_label("Next step").click()
    assert place() == ("Turn 2", "(5, 7)")
    assert page.get_attribute(".trail.recent", "d").endswith("L4.5 8.5L4.5 7.5L5.5 7.5")
    page.keyboard.press("Shift+ArrowRight")
    page.press("#slider", "ArrowLeft")
    assert (place()[0], len(texts(page, ".maze .bear"))) == ("Turn 11", 1)
    page.press("#slider", "End")
    assert (*place(), len(texts(page, ".maze .bear"))) == ("After turn 28", "(7, 1)", 0)


def test_playing_stops_at_the_end(visit, game):
    page = visit(game[1], "#turn-25")
    page.select_option("#speed", label="20×")
    page.click("#play")
    page.get_by_role("heading", name="After turn 28").wait_for()
    assert page.get_attribute("#play", "aria-label") == "Play"


def test_the_timeline_nests_workflows_and_shows_rungs(visit, chat):
    page = visit(chat)
    rungs_then_verdict = ["instruction", "forced", "forced"]
    assert texts(page, ".obligation .workflow .line .tag") == rungs_then_verdict
    assert texts(page, "#timeline h4 .tag") == ["1 of 1 met"] * 3
    page.get_by_text('memory_read(memory_id="memory:1000")').click()
    page.locator("details pre", has_text="30日以内").wait_for()
    page.locator("#stage").get_by_role("button", name="Turn 2").click()
    assert 'allowrefund(order="A-17")' in texts(page, ".gist")
    page.keyboard.press("ArrowRight")
    assert texts(page, "#timeline .obligation.bad > h4 .tag") == ["0 of 1 met"] * 2
    assert "missed" in texts(page, "#timeline > .line .tag, #timeline > details .tag")


def test_the_conversation_the_edits_and_the_table(visit, chat):
    page = visit(chat, "#turn-3")
    assert texts(page, ".bubble p:lang(ja)")[:2] == [
        "返金はできますか？",
        "30日以内なら返金できます。",
    ]
    row = page.locator("tbody", has_text="workflow:check").last.locator("td").all_text_contents()
    assert row[:7] == ["1", "3", "3", "2", "1", "6", "660"]
    assert texts(page, "#edits li") == ["Turn 1addedmemory_read(memory:1001) p 1 in workflow:main"]
    page.click("#edits button.link")
    assert page.inner_text("#step-title") == "Turn 1"
    page.click("#tokens .plot")
    assert page.inner_text("#step-title") == "Turn 2"
    assert page.locator("#learning").is_hidden()


def test_notes_are_filtered_and_followed_by_their_links(visit, chat):
    page = visit(chat)
    page.fill("#note-filter", "３０日")
    assert texts(page, "#note-list b") == ["返金の規則"]
    page.click("#note-list li button")
    page.locator("#note pre").get_by_role("button", name="memory:1001").click()
    assert page.inner_text("#note h3") == "例外"
    assert texts(page, "[aria-label='Linked from'] .node") == ["返金の規則"]
    assert texts(page, "[aria-label='Links to'] .node") == [
        "返金の規則",
        "memory:4242: No such note",
    ]


def test_markup_stays_text(visit, db, tmp_path):
    agent = talker(task=Task(progress=lambda world: Progress(picture=f"{MARKUP}\n  |")))
    model = ScriptedModel(call("memory_new", title=MARKUP, text=MARKUP), call(MARKUP), MARKUP)
    agent.run(MARKUP, thread=MARKUP, db=db, model=model)
    with pytest.raises(ModelError):
        agent.run("Again", thread=MARKUP, db=db, model=ScriptedModel(otherwise=ModelError(MARKUP)))
    page = visit(reported(db, MARKUP, tmp_path))
    page.get_by_role("button", name=MARKUP).click()
    for summary in page.locator("summary").all():
        summary.press("Enter")
    for place in ("h1", ".notice", "#timeline", "#note h3", "#note pre"):
        assert MARKUP in page.inner_text(place)
    assert (page.inner_text("#stage pre"), page.inner_text("#status")) == (
        f"{MARKUP}\n  |",
        "failed",
    )
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    page.keyboard.press("ArrowRight")
    assert MARKUP in page.inner_text("#timeline")


def test_the_policy_lets_no_string_become_html(browser, chat):
    with browser.new_page() as page:
        page.goto(chat.as_uri())
        with pytest.raises(Exception, match="TrustedHTML"):
            page.evaluate("document.body.innerHTML = '<b>bold</b>'")


def test_learning_plots_the_probabilities_that_were_used(visit, db, tmp_path):
    agent = talker({"tool_name": "memory_read", "prob": 0.5, "learn": {"min": 0.1, "max": 0.9}})
    for _ in range(12):
        agent.run("Hi", thread="t", db=db, model=ScriptedModel(otherwise=obediently), seed=1)
    used = [event["prob"] for event in agent.ledger("t", db=db) if event.get("learning")]
    page = visit(reported(db, "t", tmp_path))
    points = page.get_attribute("#learning .curve", "d").split("L")[1:]
    assert len(set(used)) > 1
    assert [1 - float(point.split()[1]) for point in points] == pytest.approx(used)


def test_unknown_events_are_shown_as_they_are(visit_ledger):
    page = visit_ledger(turn(1, {"type": "dream", "of": ["sheep"]}, {"type": "constructor"}))
    assert texts(page, "#timeline .line")[1:] == ['dream{"of":["sheep"]}', "constructor{}"]


def test_a_turn_that_was_cut_short_says_so(visit_ledger):
    assert "did not end" in visit_ledger([*turn(1)[:-1], *turn(2)]).inner_text("#timeline")


def test_an_empty_ledger_is_said_to_be_so(visit_ledger):
    assert "no turn has begun" in visit_ledger([]).inner_text("main")


def test_the_trail_breaks_where_the_player_was_sent_back(visit_ledger):
    pictures = ["▼□□◎", "Ｓ▼□◎", "Ｓ□▼◎", "▼□□◎"]
    events = [e for n, picture in enumerate(pictures, 1) for e in turn(n, picture=picture)]
    trail = visit_ledger(events, "#turn-4").get_attribute(".trail", "d")
    assert trail.endswith("L1.5 0.5L2.5 0.5M0.5 0.5")


def test_a_large_maze_scrolls_with_the_player(visit_ledger):
    picture = "\n".join(["□" * 201] * 200 + ["□" * 100 + "▼" + "□" * 100])
    assert (
        visit_ledger(turn(1, picture=picture)).get_attribute(".maze", "viewBox") == "85 170 31 31"
    )


def test_only_what_is_in_view_is_built(visit_ledger, chat):
    events = [e for e in Agent().ledger("support", db=chat.with_name("mbw.db")) if e["turn"] == 1]
    long = [event | {"turn": number} for number in range(1, 1001) for event in events]
    page = visit_ledger([*long, *turn(1001, *[{"type": "tick"}] * 400)], "#turn-500")
    assert page.inner_text("#step-title") == "Turn 500"
    assert page.locator("*").count() < 1200
    page.get_by_role("button", name="Show more (950 left)").click()
    assert page.locator("#edits li").count() == 100
    page.press("#slider", "End")
    page.get_by_role("button", name="Show all 402 events").click()
    assert page.locator("#timeline .line").count() == 401


def test_the_page_fits_a_phone_and_follows_the_dark_scheme(visit, game, chat):
    for page in (visit(game[1]), visit(chat)):
        page.set_viewport_size({"width": 320, "height": 640})
        page.emulate_media(color_scheme="dark")
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(16, 18, 24)"


def test_a_call_of_a_child_opens_to_what_the_child_did(visit, db, tmp_path):
    DESK.run("Go.", thread="t", db=db, model=ScriptedModel(otherwise=play))
    page = visit(reported(db, "t", tmp_path))
    assert "by the child t/clerk-1" in page.inner_text("header")
    assert texts(page, "#children .tag") == ["waiting", "done"]
    page.locator("#timeline .child > summary").click()
    page.locator("#timeline .child").get_by_text("Hello.").wait_for()


def test_a_call_dropped_while_it_waited_says_so_and_a_stopped_run_says_why(visit, db, tmp_path):
    model = ScriptedModel(call("refund", yen=5), call("memory_list_recent"))
    CLERK.run("Go.", thread="t", db=db, model=model)
    CLERK.run("No.", thread="t", db=db, model=model, max_calls=1)
    page = visit(reported(db, "t", tmp_path))
    assert "not runIt had waited for a person." in " ".join(texts(page, ".gist"))
    page.press("#slider", "End")
    assert "`max_calls`" in texts(page, ".gist")[-1]


def test_notes_show_what_is_outdated_each_link_of_a_list_and_no_key(visit, db, tmp_path):
    bank, key = Bank("team", db, "none"), "AIza" + "Xy" * 17 + "Z"
    old, unread = bank.add("Town", "Osaka."), bank.add("Other", "Unread.")
    text = f"Kyoto. [memory:1000, 1001] [{unread}]\nkeyword: {key}"
    notes = [{"title": title, "text": "Text."} for title in ("One", "Two")]
    model = ScriptedModel(call("memory_new", title="Moved", text=text, supersedes=[old]), "Ok.")
    talker(notes=notes).run("Hi", thread="t", db=db, model=model, bank="team", embeddings="none")
    page = visit(path := reported(db, "t", tmp_path))
    assert key.lower() not in path.read_text("utf-8").lower()
    assert texts(page, "#note pre .link") == ["memory:1000", "1001"]
    assert texts(page, "#note .absent") == [f"{unread}: Not seen by this thread"]
    assert "outdated" in page.inner_text(f"[data-note='{old}']")
    page.locator("#note p .link", has_text=old).click()
    page.locator("#note p .link", has_text="memory:").click()
    assert page.inner_text("#note h3") == "Moved"
