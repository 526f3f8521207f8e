from types import SimpleNamespace

import pytest

from memory_bandit.common.waiting import run_sync, wait_on_thread
from memory_bandit.errors import InputError, ModelError
from memory_bandit.models.failures import FatalModelError, request_timeout, with_retries


def http_error(status, text="", **headers):
    error = Exception(text)
    error.status_code, error.response = status, SimpleNamespace(headers=headers)
    return error


def failing(*errors):
    errors = list(errors)

    def call():
        if errors:
            raise errors.pop(0)
        return "ok"

    return run_sync(with_retries(lambda: wait_on_thread(call), what="model"))


def test_retry_after_is_honoured(waits):
    assert failing(http_error(429, **{"retry-after": "12"}), TimeoutError()) == "ok"
    assert waits == [12, 2]


@pytest.mark.parametrize("status", [429, 503])
def test_a_status_is_found_where_botocore_keeps_it(waits, status):
    error = Exception("Slow down.")
    error.response = {"ResponseMetadata": {"HTTPStatusCode": status}}
    assert (failing(error), waits) == ("ok", [1])


@pytest.mark.parametrize(
    "error", [http_error(400), http_error(429, **{"retry-after": "9999"}), KeyError("bug")]
)
def test_what_waiting_cannot_cure_is_not_retried(error, waits):
    with pytest.raises(ModelError):
        failing(error)
    assert waits == []


def test_a_key_that_a_provider_quotes_is_left_out(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret-key")
    with pytest.raises(FatalModelError) as raised:
        failing(http_error(401, "Wrong key: sk-very-secret-key"))
    assert "very-secret" not in str(raised.value)
    assert raised.value.__cause__ is None


@pytest.mark.parametrize("text", ["soon", "0", "-1", "nan"])
def test_a_bad_timeout_is_named(monkeypatch, text):
    monkeypatch.setenv("MBW_TIMEOUT", text)
    with pytest.raises(InputError, match="MBW_TIMEOUT"):
        request_timeout()
