"""Keeps a local server's requests and replies on disk, so that a rerun pays only for what changed.

Usage: python -m benchmarks.kept_replies FOLDER COMMAND...

The command's OPENAI_BASE_URL is pointed at a relay. A reply is given again for the very same
request, so use one folder for each model and template, at temperature 0. Each file holds a request
and its reply, to be read.
"""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx


@contextmanager
def relay(upstream: str, folder: Path) -> Iterator[str]:
    """Serve on loopback, and give the address that stands in for `upstream`."""
    folder.mkdir(parents=True, exist_ok=True)
    server = httpx.URL(upstream)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            reply = httpx.get(server.join(self.path), headers=self._key())
            self._send(reply.status_code, reply.headers["content-type"], reply.text)

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            file = folder / f"{sha256(json.dumps(request).encode()).hexdigest()[:24]}.json"
            if not file.exists():
                url = server.join(self.path)
                reply = httpx.post(url, json=request, headers=self._key(), timeout=None)
                kind = reply.headers["content-type"]
                if reply.is_error:
                    self._send(reply.status_code, kind, reply.text)
                    return
                file.write_text(json.dumps({"request": request, "type": kind, "reply": reply.text}))
            kept = json.loads(file.read_text())
            self._send(200, kept["type"], kept["reply"])

        def _key(self) -> dict[str, str]:
            return {"authorization": self.headers.get("authorization", "")}

        def _send(self, status: int, kind: str, text: str) -> None:
            self.send_response(status)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as own:
        threading.Thread(target=own.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{own.server_port}{server.path}"
        finally:
            own.shutdown()


def main() -> None:
    if len(sys.argv) < 3 or "OPENAI_BASE_URL" not in os.environ:
        sys.exit(__doc__)
    with relay(os.environ["OPENAI_BASE_URL"], Path(sys.argv[1])) as address:
        sys.exit(subprocess.call(sys.argv[2:], env=os.environ | {"OPENAI_BASE_URL": address}))


if __name__ == "__main__":
    main()
