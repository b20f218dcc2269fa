"""This process's link to `sparkproof test`: its settings, and the journal that it reads."""

from __future__ import annotations

import json
import os
import shutil

# Read once, because tests clear the environment. internal/test/suite sets them.
URL = os.environ.get("SPARKPROOF_URL", "")
FOLDER = os.environ.get("SPARKPROOF_RUN", "")
EMBEDDED_ONLY = os.environ.get("SPARKPROOF_ENGINE") == "embedded"
CONF: dict[str, str] = json.loads(os.environ.get("SPARKPROOF_CONF", "{}"))

#: Set in a process that must use classic PySpark, and in its children.
CLASSIC = "SPARKPROOF_CLASSIC"
#: Set for the children of a test: the file through which they send that test to classic.
PARENT = "SPARKPROOF_PARENT"


def append(path: str, record: dict[str, object]) -> None:
    """Appends one JSON line in one write, which other processes' lines cannot split."""
    try:
        file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    except FileNotFoundError:
        return  # the run is over, and this process has outlived it
    try:
        os.write(file, json.dumps(record).encode() + b"\n")
    finally:
        os.close(file)


def record(event: str, **fields: object) -> None:
    """Adds to the journal. internal/test/suite/journal.go describes the events."""
    append(os.path.join(FOLDER, "journal"), {"event": event, **fields})


def classic_obstacle(what: str) -> str | None:
    """Says why classic PySpark, which `what` needs, cannot be used; None if it can."""
    if EMBEDDED_ONLY:
        return f"SPARKPROOF_UNSUPPORTED: {what} needs classic PySpark, and --engine is embedded"
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=os.path.join(home, "bin") if home else None):
        where = f"JAVA_HOME ({home})" if home else "PATH"
        return (
            f"SPARKPROOF_NO_SPARK: {what} needs classic PySpark, and {where} has no Java. "
            "Install Java 17 or 21"
        )
    return None
