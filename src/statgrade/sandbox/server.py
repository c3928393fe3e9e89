"""A child's loop: reads the grader's requests, and answers them until it hangs up."""

import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import IO, Any

import msgspec

from statgrade.inspection import drawings
from statgrade.inspection.namespace import Sink
from statgrade.inspection.statements import split_cell
from statgrade.sandbox import protocol as wire
from statgrade.sandbox.kernel import Kernel
from statgrade.sandbox.offline import redirect_paths
from statgrade.sandbox.shell import fix_entropy
from statgrade.sandbox.tracker import AnswerTracker

_requests = msgspec.msgpack.Decoder(wire.AnyRequest)
_encode = msgspec.msgpack.Encoder().encode


class Server:
    """`full` tells whether memory has run out."""

    def __init__(
        self, shell: Any, requests: IO[bytes], replies: IO[bytes], full: Callable[[], bool]
    ) -> None:
        self.shell, self.requests, self.replies, self.full = shell, requests, replies, full
        self.child = AnswerTracker(shell)
        self.kernel: Kernel | None = None

    def serve(self) -> None:
        sys.stdout, sys.stderr = Sink(), Sink()
        fix_entropy()
        drawings.recent.clear()
        wire.send(self.replies, wire.OK + _encode(os.getpid()))
        self._answer(self.shell.user_ns)

    def _answer(self, names: dict[str, Any]) -> wire.Resume:
        while not isinstance(request := _requests.decode(wire.receive(self.requests)), wire.Resume):
            try:
                reply = wire.write_reply(self._handle(request, names))
            except MemoryError:
                reply = wire.OUT_OF_MEMORY
            if self.full():  # the statement caught the MemoryError and kept the memory
                reply = wire.OUT_OF_MEMORY
            wire.send(self.replies, reply)
        return request

    def _handle(self, request: wire.Request, names: dict[str, Any]) -> Any:
        if isinstance(request, wire.Parse):
            return split_cell(request.source, request.whole)
        if isinstance(request, wire.Start):
            return self._start(request)
        if isinstance(request, wire.Run):
            self.kernel = self.kernel or Kernel(self.shell, wire.Start(False))
            reply = self.kernel.run(request)
            self.child.note(request)
            return reply
        if isinstance(request, wire.RunTest):
            return self.run_case(request, names)
        return self.child.handle(request)

    def _start(self, request: wire.Start) -> None:
        self.kernel = Kernel(self.shell, request)
        if request.supplied:
            redirect_paths(os.getcwd(), request.supplied)
            self.shell.user_ns["open"] = open  # IPython has a copy of its own
        if request.tester:
            tester = import_module(request.tester)
            tester.stand_in_for_notebook(self._check)
            self.run_case = tester.run_case

    def _check(self, test: str, names: dict[str, Any]) -> None:
        """In the middle of a statement, have the grader run a test that the notebook asks for."""
        wire.send(self.replies, wire.OK + _encode(wire.Ran(check=test[:200] or "?")))
        if not self._answer(names).known:
            raise LookupError(f"Test {test} does not exist")
