"""Remembers which tests need classic PySpark, so that they are not first run in vain.

Forgetting costs only time, so a note is dropped at any sign that it is stale.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import sys
import time
from pathlib import Path

_LIFETIME = 7 * 24 * 3600
# The shim is unpacked to a folder that is named after its content.
_VERSION = [str(Path(__file__).parents[2]), sys.prefix]


class Memory:
    """One file to a test, so that xdist's workers need no lock."""

    def __init__(self, root: Path) -> None:
        self._home = root / ".sparkproof"
        self._folder = self._home / "classic-v1"
        self._notes = set(os.listdir(self._folder)) if os.access(self._folder, os.R_OK) else set()

    def recall(self, test: str) -> str | None:
        if not self._notes or _name(test) not in self._notes:
            return None
        path = self._folder / _name(test)
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            note = json.loads(path.read_bytes())
            fresh = time.time() - path.stat().st_mtime < _LIFETIME and note["version"] == _VERSION
            if fresh and note["files"] == _stamps(list(note["files"])):
                return str(note["need"])
        with contextlib.suppress(OSError):
            path.unlink()
        return None

    def remember(self, test: str, need: str, files: list[str]) -> None:
        """The note holds until one of `files` changes."""
        note = {"version": _VERSION, "test": test, "need": need, "files": _stamps(files)}
        with contextlib.suppress(OSError):  # a read-only checkout
            self._folder.mkdir(parents=True, exist_ok=True)
            (self._home / ".gitignore").write_text("*\n")
            (self._folder / _name(test)).write_text(json.dumps(note))


def _name(test: str) -> str:
    return hashlib.sha256(test.encode(errors="replace")).hexdigest()[:32] + ".json"


def _stamps(files: list[str]) -> dict[str, list[int]]:
    found = {file: os.stat(file) for file in files if os.path.isfile(file)}
    return {file: [status.st_mtime_ns, status.st_size] for file, status in found.items()}
