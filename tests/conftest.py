import gc
import os
import shutil
import signal
import sys
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import certifi
import pytest

from tests.support.gemini_standin import GeminiStandin
from tests.support.obedient import Obedient

_FOREIGN = ("GOOGLE_", "GEMINI_", "LANGSMITH_", "LANGCHAIN_", "OPENAI_", "ANTHROPIC_", "MBW_")
_FOREIGN += ("OLLAMA_", "MISTRAL_", "DEEPSEEK_", "OPENROUTER_")


def pytest_configure():
    """A background job ignores Ctrl-C, and so would the commands that tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What it loads is not searched for garbage, then or later, and is compiled only once."""
    gc.disable()
    try:
        with patch.object(sys, "dont_write_bytecode", False):
            return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()


@pytest.fixture(scope="session")
def one_certificate(tmp_path_factory):
    first, end, _ = certifi.contents().partition("-----END CERTIFICATE-----\n")
    (path := tmp_path_factory.mktemp("tls") / "one.pem").write_text(first + end)
    return path


@pytest.fixture(autouse=True)
def quick_http_clients(request, monkeypatch, one_certificate):
    """Each new client would parse every authority's certificate. Only slow tests download."""
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setenv("SSL_CERT_FILE", str(one_certificate))


@pytest.fixture(scope="session", autouse=True)
def quick_child_processes():
    with pytest.MonkeyPatch.context() as monkeypatch:
        startup = Path(__file__).parent / "support" / "startup"
        monkeypatch.setenv("PYTHONPATH", str(startup), prepend=os.pathsep)
        monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin
        yield


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test sees the developer's keys, tracing or database."""
    for name in list(os.environ):
        if name.startswith(_FOREIGN) and not name.startswith("MBW_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("MBW_DB", str(tmp_path / ".mbw" / "mbw.db"))
    monkeypatch.setenv("PYTHON_DOTENV_DISABLED", "1")


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the retry layer asked to wait, without the waiting."""
    asked = []
    monkeypatch.setattr("memory_bandit.models.failures.sleep", asked.append)

    async def note(seconds):
        asked.append(seconds)

    monkeypatch.setattr("memory_bandit.models.failures.async_sleep", note)
    return asked


@pytest.fixture
def gemini(monkeypatch):
    """The stand-in, with the real client pointed at it. No request may be rejected."""
    with GeminiStandin(Obedient(), free_objects="reject", min_deadline=0) as standin:
        monkeypatch.setenv("GOOGLE_API_KEY", "stand-in-key-for-tests")
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", standin.url)
        yield standin
    assert standin.rejections == []


# Playwright keeps an event loop running, which must be gone before other modules' tests begin.
@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on PATH, so the report is not tested in a browser")
    api = pytest.importorskip("playwright.sync_api", reason="the dev extra brings Playwright")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium,
            args=["--disable-gpu", "--disable-quic"],
            chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
        )


def pytest_terminal_summary(terminalreporter):
    """One line for each reason to skip, where `-rs` would give one for each test."""
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    for reason, count in reasons.items():
        terminalreporter.write_line(f"{reason} ({count} tests)", yellow=True)
