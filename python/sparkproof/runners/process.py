"""A second Python process, with classic PySpark, that runs tests on request."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from importlib import import_module
from io import FileIO
from os import getpid
from pickle import dumps, load
from subprocess import PIPE, Popen, TimeoutExpired
from typing import IO, Any

from sparkproof import run

_READY = b"\0sparkproof\n"  # anything before it was printed while Python started


class Surroundings:
    """What a test runner started with, before any test could change it."""

    def __init__(self) -> None:
        self.folder, self.path = os.getcwd(), list(sys.path)
        self.environment = {**os.environ, run.CLASSIC: "1"}


class Died(Exception):
    """The process ended without answering."""


class ClassicProcess:
    def __init__(self, surroundings: Surroundings, server: str, *arguments: object) -> None:
        """Starts `serve(link, *arguments)` of the module `server`."""
        path = run.path(f"classic-{getpid()}")
        log, self._log = FileIO(path, "w"), FileIO(path)
        self._process = Popen(
            [sys.executable, "-c", f"import {__name__} as process; process.main()"],
            stdin=PIPE,
            stdout=PIPE,
            stderr=log,
            cwd=surroundings.folder,
            env={**surroundings.environment, run.PARENT: os.devnull},
        )
        log.close()
        assert self._process.stdin is not None and self._process.stdout is not None
        self._link = Link(self._process.stdout, self._process.stdin)
        for line in self._process.stdout:
            if line.endswith(_READY):
                break
        with contextlib.suppress(OSError):  # the first question will find that it died
            self._link.send((surroundings.path, server, arguments))

    def ask(self, question: object) -> Any:
        try:
            self._link.send(question)
            return self._link.receive()
        except (EOFError, OSError):
            raise Died(f"The classic PySpark process died:\n{self.output()[-4000:]}") from None

    def output(self) -> str:
        """Returns what it has printed since the last call."""
        return self._log.readall().decode(errors="replace")

    def close(self) -> None:
        """Lets it tear its fixtures down. Its JVM leaves when it does."""
        try:
            self._process.communicate(timeout=60)
        except TimeoutExpired:
            pass
        finally:
            self.kill()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._log.close()
        self._link.close()


class Link:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing

    def send(self, message: object) -> None:
        self._outgoing.write(dumps(message))
        self._outgoing.flush()

    def receive(self) -> Any:
        return load(self._incoming)

    def __iter__(self) -> Iterator[Any]:
        with contextlib.suppress(EOFError):
            while True:
                yield self.receive()

    def close(self) -> None:
        for pipe in (self._incoming, self._outgoing):
            with contextlib.suppress(OSError):
                pipe.close()


def main() -> None:
    """Takes standard input and output for the link, so that tests can use neither."""
    link = Link(open(os.dup(0), "rb"), open(os.dup(1), "wb"))  # noqa: SIM115
    os.write(1, _READY)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path[:], server, arguments = link.receive()
    import_module(server).serve(link, *arguments)
    link.close()
