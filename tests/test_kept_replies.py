import httpx

from benchmarks.kept_replies import relay
from tests.support.standins.base import Reply
from tests.support.standins.openai_chat import OpenAIChatStandin


def test_only_a_changed_request_is_paid_for_and_a_failure_is_not_kept(tmp_path):
    def ask(text):
        with relay(f"{server.url}/v1", tmp_path) as address:
            body = {"model": "local", "messages": [{"role": "user", "content": text}]}
            return httpx.post(f"{address}/chat/completions", json=body)

    with OpenAIChatStandin(lambda request: Reply(request.text.upper())) as server:
        server.queue("overloaded")
        assert ask("a").status_code == 503
        said = [ask(text).json()["choices"][0]["message"]["content"] for text in "aab"]
    assert (said, len(server.requests)) == (["A", "A", "B"], 3)
    assert len(list(tmp_path.glob("*.json"))) == 2
