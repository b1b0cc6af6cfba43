"""Presses Ctrl-C while a request is stalled."""

import os
import signal
import threading

from harness.s3.proxy import refusal

# Only a call that hangs takes this long.
PATIENCE_SECONDS = 60
# With these, no stalled request ends by itself.
OPTIONS = {"timeout_seconds": "1000", "cache_size": "0"}


def press_ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)


class Stall:
    """A context in which the first request that `is_chosen` is held, and with `is_outage` all those after it.

    `request` is that first one. When the context ends, the held ones are dropped without reaching the store.
    """

    def __init__(self, proxy, is_chosen, *, is_outage=True, on_stall=press_ctrl_c):
        self._proxy, self._is_chosen, self._is_outage, self._on_stall = proxy, is_chosen, is_outage, on_stall
        self._lock, self._ended = threading.Lock(), threading.Event()
        self._has_hung = False
        self.request = None

    def __enter__(self):
        self._proxy.answer = self._answer
        return self

    def __exit__(self, *_):
        with self._lock:
            self._ended.set()
        self._proxy.answer = self._proxy.forward
        assert not self._has_hung, f"the call went on waiting for {self.request.method} {self.request.path}"

    def _answer(self, request):
        with self._lock:
            is_first = self.request is None and not self._ended.is_set() and self._is_chosen(request)
            if is_first:
                self.request = request
                self._on_stall()
        if not is_first and not (self._is_outage and self.request and not self._ended.is_set()):
            return self._proxy.forward(request)
        if not self._ended.wait(PATIENCE_SECONDS):
            self._has_hung = True
            self._ended.set()
        # A hang-up would make the client's thread, which was left behind, send it again.
        return refusal(503, "SlowDown")
