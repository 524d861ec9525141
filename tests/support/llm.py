"""A stand-in for a server with OpenAI's chat protocol, on a loopback port."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


def video_in(body):
    """Return the fields of the video that a request is about."""
    content = body["messages"][-1]["content"]
    return json.loads(content if isinstance(content, str) else content[-1]["text"])


def saying(genres, confidence=0.9):
    return json.dumps({"genres": genres, "confidence": confidence})


@contextmanager
def chat_server(answer):
    """`answer(body)` returns the model's text, or a status, a body and perhaps headers."""
    seen = SimpleNamespace(bodies=[], headers=[], answer=answer)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.bodies.append(body)
            seen.headers.append(self.headers)
            said = seen.answer(body) if self.path == "/v1/chat/completions" else (404, "Not found")
            if not isinstance(said, tuple):
                said = 200, json.dumps({"choices": [{"message": {"content": said}}]})
            status, text, *headers = said
            self.send_response(status)
            for header in (*headers, ("Content-Length", len(text.encode()))):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        seen.url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield seen
        finally:
            server.shutdown()
