"""Stands between a client and the tests' S3 server, to count requests and to make them go wrong."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: HTTPMessage
    body: bytes


@dataclass
class Reply:
    status: int
    headers: dict
    body: bytes


def refusal(status, code):
    body = f"<Error><Code>{code}</Code><Message>injected</Message></Error>".encode()
    return Reply(status, {"Content-Length": str(len(body))}, body)


class S3Proxy:
    """`answer(request)` gives a Reply, or None to hang up. By default it is `forward`."""

    def __init__(self, port):
        self._port = port
        self.requests = []
        self.answer = self.forward
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.proxy = self
        self.endpoint = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def forward(self, request):
        # The signature covers Host, so that stays as the client sent it.
        connection = HTTPConnection("127.0.0.1", self._port)
        try:
            connection.request(request.method, request.path, request.body, dict(request.headers))
            response = connection.getresponse()
            reply = Reply(response.status, dict(response.getheaders()), response.read())
        finally:
            connection.close()
        if reply.headers.pop("Transfer-Encoding", None):
            reply.headers["Content-Length"] = str(len(reply.body))
        return reply


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        # A client that is interrupted hangs up.
        with suppress(ConnectionError):
            super().handle()

    def read_body(self):
        """A body in chunks, as PyArrow sends, keeps its framing."""
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        pieces, size = [], None
        while size != 0:
            pieces.append(self.rfile.readline())
            size = int(pieces[-1], 16)
            pieces.append(self.rfile.read(size + 2))
        return b"".join(pieces)

    def relay(self):
        request = Request(self.command, self.path, self.headers, self.read_body())
        self.server.proxy.requests.append(request)
        reply = self.server.proxy.answer(request)
        if reply is None:
            self.close_connection = True
            return
        self.send_response_only(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body)
            self.close_connection |= len(reply.body) < int(reply.headers.get("Content-Length", 0))

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay  # noqa: N815
