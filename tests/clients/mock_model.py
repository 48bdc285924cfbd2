"""A model that follows a script, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from apis import APIS, Api, Json, ToolUse, Turn


class MockModel(ThreadingHTTPServer):
    """Uses one tool in each turn, and ends the conversation when its script is used up."""

    def __init__(self, script: list[ToolUse]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.script = script
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.turns: list[Turn] = []
        # The mock is also the client's proxy, so that any other traffic ends here.
        self.other_hosts: list[str] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, api: Api, request: Json) -> ToolUse | None:
        turn = Turn(request, api.tools(request), api.results(request))
        # A request without tools is a side question, such as for the conversation's title.
        if not turn.tools:
            return None
        number = len(self.turns)
        self.turns.append(turn)
        return self.script[number] if number < len(self.script) else None


class Handler(BaseHTTPRequestHandler):
    server: MockModel

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.split("?")[0]
        api = next((api for api in APIS if path.endswith(api.path)), None)
        if api is None:
            self.send_error(404)
            return
        use = self.server.answer(api, json.loads(body))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api.events(len(self.server.turns), use):
            heading = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{heading}data: {json.dumps(event)}\n\n".encode())

    def do_CONNECT(self) -> None:
        self.server.other_hosts.append(self.path)
        self.send_error(403)

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps the requests out of the test's output."""
