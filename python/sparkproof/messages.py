"""The Spark Connect messages, from the user's own pyspark."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

import pyspark

#: A message as nested dicts and lists, which protobuf turns into the real thing in one step.
Node = dict[str, Any]

_PACKAGE = "pyspark.sql.connect"


def _load() -> Any:
    """Imports the generated code without its package, whose __init__ imports pandas."""
    if _PACKAGE in sys.modules:
        return import_module(_PACKAGE + ".proto.base_pb2")
    for name in (_PACKAGE, _PACKAGE + ".proto"):
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = [os.path.join(pyspark.__path__[0], *name.split(".")[1:])]
    try:
        return import_module(_PACKAGE + ".proto.base_pb2")
    finally:
        for name in [name for name in sys.modules if name.startswith(_PACKAGE)]:
            del sys.modules[name]


pb = _load()
