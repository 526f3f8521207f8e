"""What a small model behind llama.cpp needs, through the real OpenAI client and a mock server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from memory_bandit import Agent

SEARCH = ('{"search_str": "dog"}', "stop")
ANSWER = ("Biscuit.", "stop")


@pytest.fixture
def ask(monkeypatch):
    """Asks a question, with these (content, finish reason) pairs as replies."""
    replies, requests = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            content, finish = replies.pop(0)
            message = {"role": "assistant", "content": content}
            usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
            choices = [{"index": 0, "message": message, "finish_reason": finish}]
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": choices, "usage": usage}).encode())

    def ask(*scripted):
        replies.extend(scripted)
        agent = Agent(workflows={"main": ["memory_semantic_search", "reply"]})
        result = agent.run("What is my dog called?", model="openai:small", protocol="json")
        return result, [request["messages"] for request in requests]

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        yield ask
        server.shutdown()


def test_the_schema_comes_before_the_message_and_the_answer_has_no_call_to_imitate(ask):
    result, (searching, answering) = ask(SEARCH, ANSWER)
    text = searching[-1]["content"]
    assert text.index("search_str") < text.index("What is my dog called?")
    assert text.endswith("\n[owed] memory_semantic_search")
    assert [message["role"] for message in answering] == ["system", "user"]
    assert 'memory_semantic_search({"search_str": "dog"})' in answering[-1]["content"]
    assert result.reply == "Biscuit."


def test_json_cut_off_by_the_token_limit_is_charged_and_asked_for_again(ask):
    result, _ = ask(('{"search_str": "dog dog dog', "length"), SEARCH, ANSWER)
    assert result.reply == "Biscuit."
    assert list(result.usage.values()) == [3, 300, 30, 0, None]
