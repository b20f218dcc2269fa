"""This process's link to `sparkproof test`: its settings, and the journal that it reads.

Much of the shim runs while a test has the environment cleared, or `open` and `os` mocked. So
settings are read once, and files are reached through FileIO and names bound at import.
"""

from __future__ import annotations

import os
from io import FileIO
from json import dumps, loads
from shutil import which

# internal/test/suite sets these.
URL = os.environ.get("SPARKPROOF_URL", "")
FOLDER = os.environ.get("SPARKPROOF_RUN", "")
EMBEDDED_ONLY = os.environ.get("SPARKPROOF_ENGINE") == "embedded"
CONF: dict[str, str] = loads(os.environ.get("SPARKPROOF_CONF", "{}"))

#: Set in a process that must use classic PySpark, and in its children.
CLASSIC = "SPARKPROOF_CLASSIC"
ON_CLASSIC = CLASSIC in os.environ
#: Set for the children of a test: the file through which they send that test to classic.
PARENT = "SPARKPROOF_PARENT"
PARENT_INBOX = os.environ.get(PARENT)


def path(name: str) -> str:
    """Returns the path of a file in the run's private folder."""
    return FOLDER + os.sep + name


def append(file: str, record: dict[str, object]) -> None:
    """Appends one JSON line in one write, which other processes' lines cannot split."""
    try:
        with FileIO(file, "a") as lines:
            lines.write(dumps(record).encode() + b"\n")
    except FileNotFoundError:
        pass  # the run is over, and this process has outlived it


def record(event: str, **fields: object) -> None:
    """Adds to the journal. internal/test/suite/journal.go describes the events."""
    append(path("journal"), {"event": event, **fields})


def _has_java() -> bool:
    home = os.environ.get("JAVA_HOME")
    return which("java", path=os.path.join(home, "bin") if home else None) is not None


_had_java = _has_java()


def classic_obstacle(what: str) -> str | None:
    """Says why classic PySpark, which `what` needs, cannot be used; None if it can."""
    if EMBEDDED_ONLY:
        return f"SPARKPROOF_UNSUPPORTED: {what} needs classic PySpark, and --engine is embedded"
    if _had_java or _has_java():  # a conftest.py may have set JAVA_HOME since
        return None
    where = "JAVA_HOME" if os.environ.get("JAVA_HOME") else "PATH"
    return (
        f"SPARKPROOF_NO_SPARK: {what} needs classic PySpark, and {where} has no Java. Install Java 17 or 21"
    )
