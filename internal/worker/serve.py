"""Runs PySpark's own worker on each task that arrives.

A message is a status byte, a length of eight bytes, and that many bytes. A task is what Spark
would write to a worker. Descriptor 3 brings tasks, 4 takes replies, and 5 closes when sparkproof ends.
"""

from __future__ import annotations

import contextlib
import faulthandler
import inspect
import io
import json
import os
import signal
import struct
import sys
import threading
from collections.abc import Callable
from typing import Any

DONE, RAISED = 0, 1
HEADER = struct.Struct(">BQ")
LONGEST_INPUT = 2000


def reply(status: int, body: bytes) -> None:
    replies.write(HEADER.pack(status, len(body)))
    replies.write(body)
    replies.flush()


def end_with_parent() -> None:
    os.read(5, 1)
    os.killpg(0, signal.SIGKILL)


def noting_input(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any) -> Any:
        try:
            return function(*args)
        except BaseException:
            with contextlib.suppress(Exception):  # an argument's repr may fail
                failure.setdefault("input", ", ".join(map(repr, args))[:LONGEST_INPUT])
            raise

    with contextlib.suppress(TypeError, ValueError):  # the worker counts a function's parameters
        call.__signature__ = inspect.signature(function, follow_wrapped=False)  # type: ignore[attr-defined]
    return call


def read_command(*args: Any) -> Any:
    function, result_type = worker_util.read_command(*args)
    return noting_input(function), result_type


def handle_exception(error: BaseException, _: object) -> None:
    entry = error.__traceback__
    while entry is not None:  # this file has no place in the user's traceback
        while entry.tb_next is not None and entry.tb_next.tb_frame.f_globals is globals():
            entry.tb_next = entry.tb_next.tb_next
        entry = entry.tb_next
    written = io.BytesIO()
    util.handle_worker_exception(error, written)
    failure["traceback"] = written.getvalue()[8:].decode()  # after a marker and a length


for descriptor in (3, 4, 5):
    os.set_inheritable(descriptor, False)
tasks, replies = os.fdopen(3, "rb"), os.fdopen(4, "wb")
faulthandler.enable(replies, all_threads=False)  # its report stands in place of a reply
threading.Thread(target=end_with_parent, daemon=True).start()
if sys.path[0] == "":
    sys.path[0] = os.getcwd()  # as for Spark's `python -m`

from pyspark import __version__, util, worker, worker_util  # noqa: E402

vars(worker).update(read_command=read_command, handle_worker_exception=handle_exception)
reply(DONE, __version__.encode())
while header := tasks.read(HEADER.size):
    failure: dict[str, str] = {}
    output = io.BytesIO()
    try:
        worker.main(io.BytesIO(tasks.read(HEADER.unpack(header)[1])), output)
    except SystemExit:
        reply(RAISED, json.dumps(failure).encode())
    else:
        reply(DONE, output.getvalue())
