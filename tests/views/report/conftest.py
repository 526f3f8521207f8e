import pytest

from memory_bandit.hosting.report_contents import ledger_contents
from memory_bandit.views.report.page import render_page, write_page
from tests.views.report.threads import contents_of, play_maze, reported, support_chat

DESKTOP = {"width": 1280, "height": 720}


@pytest.fixture
def db(tmp_path):
    return tmp_path / "mbw.db"


@pytest.fixture(scope="session")
def game(tmp_path_factory):
    """The database of one whole game, and its report."""
    folder = tmp_path_factory.mktemp("game")
    play_maze(folder / "mbw.db", summary_threshold=2000)
    return folder / "mbw.db", reported(folder / "mbw.db", "game", folder)


@pytest.fixture(scope="session")
def chat(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chat")
    support_chat(folder / "mbw.db")
    return reported(folder / "mbw.db", "support", folder)


@pytest.fixture(scope="module")
def window(browser):
    """Opening it or a tab takes longer than most tests. A report stores nothing, so they share."""
    context = browser.new_context(offline=True, viewport=DESKTOP)
    context.set_default_timeout(10_000)
    return context


@pytest.fixture
def visit(window):
    """Opens a report. The test fails if the page logs anything, throws or makes a request."""
    free, used, problems = list(window.pages), [], []
    listeners = {
        "console": lambda message: problems.append(message.text),
        "pageerror": lambda error: problems.append(error),
        "request": lambda r: r.is_navigation_request() or problems.append(r.url),
    }

    def open_page(path, address=""):
        used.append(page := free.pop() if free else window.new_page())
        for event, listener in listeners.items():
            page.on(event, listener)
        page.goto(path.as_uri() + address)
        return page

    yield open_page
    for page in used:
        page.goto("about:blank")
        page.set_viewport_size(DESKTOP)
        page.emulate_media(color_scheme="light")
        for event, listener in listeners.items():
            page.remove_listener(event, listener)
    assert problems == []


@pytest.fixture
def visit_ledger(visit, game, tmp_path):
    """Opens the game's report with another ledger in it."""

    def open_page(events, address=""):
        path = tmp_path / "made.html"
        write_page(path, render_page(contents_of(game[1]) | ledger_contents(events)))
        return visit(path, address)

    return open_page
