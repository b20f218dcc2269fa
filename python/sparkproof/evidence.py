"""What has happened that bears on the verdict of the current test.

It is noted before anything is raised, so a test cannot hide it by catching the exception.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from io import FileIO
from json import loads
from os import getpid
from types import FrameType
from typing import NoReturn

from sparkproof import run


class Refusal(Exception):
    """sparkproof would not answer. No test can take this for an error of Spark's."""


class NeedsClassic(BaseException):
    """Ends code that cannot go on without a JVM. `except Exception` does not catch it."""


class Evidence:
    """The first need, doubt and refusal of a test, or of a fixture that tests share."""

    def __init__(self) -> None:
        self.need: str | None = None  # only classic PySpark can give the verdict
        self.doubt: str | None = None  # a failure may be our doing
        self.refusal: str | None = None  # a pass would be unfounded
        self.files: list[str] = []  # the user's code that led to the need

    def add(self, other: Evidence) -> None:
        self.need = self.need or other.need
        self.doubt = self.doubt or other.doubt
        self.refusal = self.refusal or other.refusal
        self.files = self.files or other.files


current = Evidence()
#: The id of the running test.
test = ""
#: Makes the exception that ends a test, from what it needs. Only a test runner can rerun one.
stop: Callable[[str], BaseException] | None = None

_runner_pid = 0
_inbox = ""
_inbox_read = 0


def supervise(exception: Callable[[str], BaseException]) -> None:
    """Makes this process a test runner, to which its child processes report."""
    global stop, _runner_pid, _inbox
    stop, _runner_pid = exception, getpid()
    _inbox = os.environ[run.PARENT] = run.path(f"inbox-{_runner_pid}")
    run.append(_inbox, {})


def take() -> Evidence:
    """Returns what has been noted since the last call, by child processes too."""
    global current, _inbox_read
    taken, current = current, Evidence()
    if _inbox:
        with FileIO(_inbox) as inbox:
            inbox.seek(_inbox_read)
            lines = inbox.readall()
        _inbox_read += len(lines)
        for line in lines.splitlines():
            for kind, text in loads(line).items():
                setattr(taken, kind, getattr(taken, kind) or text)
    return taken


def doubt(why: str) -> None:
    if current.doubt is None:
        _note("doubt", why)


def refuse(message: str) -> NoReturn:
    _note("refusal", message)
    run.record("refusal", test=test, text=message)
    raise Refusal(message) from None


def need_classic(what: str) -> NoReturn:
    """Gives up on the current test or script, because of the call or feature `what`."""
    files = [frame.f_code.co_filename for frame in _stack()]
    if any(file.endswith("saferepr.py") for file in files):
        raise Refusal(what)  # pytest is only describing a value, for an assertion that failed
    obstacle = run.classic_obstacle(what)
    if run.EMBEDDED_ONLY and obstacle:
        refuse(obstacle)
    current.files = current.files or [f for f in files if "site-packages" not in f]
    _note("need", what)
    if stop is None and run.PARENT_INBOX is None:
        advice = "A script cannot be rerun: run it without sparkproof"
        message = obstacle or f"{what} needs classic PySpark. {advice}"
        run.record("blocked", text=message)
        raise NeedsClassic(message) from None
    if stop is None or getpid() != _runner_pid:
        raise NeedsClassic(f"{what} needs classic PySpark") from None
    raise stop(what) from None


def _note(kind: str, text: str) -> None:
    setattr(current, kind, getattr(current, kind) or text)
    inbox = _inbox or run.PARENT_INBOX  # the first, in a fork of a test runner
    if inbox and getpid() != _runner_pid:
        run.append(inbox, {kind: text})


def _stack() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        yield frame
        frame = frame.f_back
