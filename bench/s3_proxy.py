"""Stands between a client and an S3 server on loopback, to count requests, delay them or make them go wrong."""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes


@dataclass
class Reply:
    status: int
    headers: dict[str, str]
    body: bytes


class S3Proxy:
    """`answer(request)` gives a Reply, or None to hang up. By default it is `forward`.

    Each of the clients' connections has a thread, so `answer` runs for many requests at once.
    """

    def __init__(self, port: int | None) -> None:
        self._port = port
        self.requests: list[Request] = []
        self.answer: Callable[[Request], Reply | None] = self.forward
        self._server = _Server(self)
        self.endpoint = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def forward(self, request: Request) -> Reply:
        with closing(HTTPConnection("127.0.0.1", self._port)) as connection:
            return _exchange(connection, request)


def _exchange(connection: HTTPConnection, request: Request) -> Reply:
    # The signature covers Host, so that stays as the client sent it.
    connection.request(request.method, request.path, request.body, dict(request.headers))
    response = connection.getresponse()
    reply = Reply(response.status, dict(response.getheaders()), response.read())
    if reply.headers.pop("Transfer-Encoding", None):
        reply.headers["Content-Length"] = str(len(reply.body))
    return reply


@dataclass
class Traffic:
    """The bytes are those of bodies. `most_at_once` is the largest number of requests that were waiting for a reply.

    `round_trips` is the length of the longest chain of requests in which each came after the reply to the one before.
    """

    requests: int = 0
    downloaded_bytes: int = 0
    uploaded_bytes: int = 0
    most_at_once: int = 0
    round_trips: int = 0


class DistantS3(S3Proxy):
    """Makes each request take `delay_seconds` longer, and adds up the traffic."""

    def __init__(self, port: int, delay_seconds: float) -> None:
        super().__init__(port)
        self._delay_seconds = delay_seconds
        self._lock = threading.Lock()
        self._traffic, self._waiting = Traffic(), 0
        self._idle_connections: list[HTTPConnection] = []
        self.answer = self._answer_late

    def close(self) -> None:
        super().close()
        for connection in self._idle_connections:
            connection.close()

    def take_traffic(self) -> Traffic:
        """Gives the traffic since the last call."""
        with self._lock:
            traffic, self._traffic = self._traffic, Traffic()
            self.requests.clear()
        return traffic

    def _answer_late(self, request: Request) -> Reply:
        with self._lock:
            self._waiting += 1
            self._traffic.requests += 1
            self._traffic.uploaded_bytes += len(request.body)
            self._traffic.most_at_once = max(self._traffic.most_at_once, self._waiting)
            place_in_chain = self._traffic.round_trips + 1
        try:
            time.sleep(self._delay_seconds)
            reply = self._download(request) if request.method == "GET" else self.forward(request)
        finally:
            with self._lock:
                self._waiting -= 1
        with self._lock:
            self._traffic.downloaded_bytes += len(reply.body)
            self._traffic.round_trips = max(self._traffic.round_trips, place_in_chain)
        return reply

    def _download(self, request: Request) -> Reply:
        """Reuses connections, so that the proxy takes little of the CPU from the client that is being measured."""
        with self._lock:
            idle = self._idle_connections
            connection = idle.pop() if idle else HTTPConnection("127.0.0.1", self._port)
        try:
            reply = _exchange(connection, request)
        except ConnectionError:
            # The server closes a connection that has been idle for long. A GET is safe to repeat.
            connection.close()
            reply = _exchange(connection, request)
        with self._lock:
            self._idle_connections.append(connection)
        return reply


class _Server(ThreadingHTTPServer):
    # With the default of 5, some of a burst of connections would be dropped, and tried again a second later.
    request_queue_size = socket.SOMAXCONN

    def __init__(self, proxy: S3Proxy) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.proxy = proxy


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # A client that is interrupted hangs up.
        with suppress(ConnectionError):
            super().handle()

    def read_body(self) -> bytes:
        """A body in chunks, as PyArrow sends, keeps its framing."""
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        pieces, size = [], None
        while size != 0:
            pieces.append(self.rfile.readline())
            size = int(pieces[-1], 16)
            pieces.append(self.rfile.read(size + 2))
        return b"".join(pieces)

    def relay(self) -> None:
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
