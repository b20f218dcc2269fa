"""Python functions that Spark's workers run."""

from __future__ import annotations

import itertools
import json
import os
import pickle
from typing import Any

from sparkproof.jvm import datatypes
from sparkproof.jvm.column import Column, nodes
from sparkproof.jvm.datatypes import DataType
from sparkproof.jvm.objects import Java, internal, require
from sparkproof.messages import Node

_numbers = itertools.count()
_EXECUTOR_ENV = "spark.executorEnv."

# A worker runs this as it unpickles the function, since a plan has no place for a context's files
# and broadcasts. A worker may outlive the context, and must not keep the modules that it added.
_BOOTSTRAP = """
import importlib, os, pickle, sys
from pyspark import SparkFiles
if os.path.isdir(files):
    former = getattr(SparkFiles, "_added", files)
    if former != files:
        sys.path[:] = [path for path in sys.path if not str(path).startswith(former)]
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(former):
                del sys.modules[name]
    SparkFiles._root_directory = SparkFiles._added = files
    wanted = [files, *(os.path.join(files, name) for name in includes)]
    sys.path[1:1] = [path for path in wanted if path not in sys.path]
    if os.listdir(files):
        importlib.invalidate_caches()
if broadcasts:
    from pyspark.core.broadcast import Broadcast, _broadcastRegistry
    for number, value in broadcasts.items():
        _broadcastRegistry[number] = Broadcast(path="")
        _broadcastRegistry[number]._value = pickle.loads(value)
result = pickle.loads(command)
"""


class _Bootstrapped:
    def __init__(self, **variables: object) -> None:
        self._variables = variables

    def __reduce__(self) -> tuple[Any, ...]:
        return eval, (
            "exec(source, scope) or scope['result']",
            {"source": _BOOTSTRAP, "scope": self._variables},
        )


class Workers(Java):
    """The surroundings in which the JVM was launched. It also serves as SparkFiles."""

    def __init__(self) -> None:
        self.folder = os.getcwd()
        self.added = ""  # the folder of SparkFiles, which each context has anew
        self._inherited = {k: v for k, v in os.environ.items() if not k.startswith("SPARKPROOF_")}
        self._environment = self._inherited

    @internal
    def environment(self, settings: dict[str, str]) -> str:
        """Returns the value of sparkproof.env, for a new context with these settings."""
        own = {k[len(_EXECUTOR_ENV) :]: v for k, v in settings.items() if k.startswith(_EXECUTOR_ENV)}
        seed = os.environ.get("PYTHONHASHSEED", "0")
        shared = {**self._inherited, "PYTHONHASHSEED": seed}
        self._environment = {**self._inherited, **own, "PYTHONHASHSEED": seed}
        return json.dumps(shared)

    def getRootDirectory(self) -> str:
        return self.added

    def function(
        self,
        command: bytearray,
        environment: dict[str, str],
        includes: list[str],
        executable: str,
        version: str,
        broadcasts: list[Broadcast],
        accumulator: object,
    ) -> PythonFunction:
        require(b"_deserialize_accumulator" not in command, "an accumulator in a UDF")
        require(environment.items() <= self._environment.items(), "a change to SparkContext.environment")
        wrapped = _Bootstrapped(
            files=self.added,
            broadcasts={broadcast.id(): broadcast.pickled() for broadcast in broadcasts},
            includes=list(includes),
            command=bytes(command),
        )
        return PythonFunction({"command": pickle.dumps(wrapped), "python_ver": version})


class PythonFunction(Java):
    def __init__(self, fields: Node) -> None:
        self._fields = fields


class UserDefinedPythonFunction(Java):
    def __init__(
        self,
        name: str,
        function: PythonFunction,
        result: DataType,
        kind: int,
        deterministic: bool,
        *rewrites: Any,
    ) -> None:
        require(not any(map(list, rewrites)), "a UDF that PySpark has translated into columns")
        udf = {**function._fields, "output_type": datatypes.to_message(result.json()), "eval_type": kind}
        self.message: Node = {"function_name": name, "deterministic": deterministic, "python_udf": udf}

    def apply(self, arguments: list[Column]) -> Column:
        udf = {**self.message, "arguments": nodes(arguments)}
        return Column({"common_inline_user_defined_function": udf}, arguments)


class Broadcast(Java):
    def __init__(self, path: str) -> None:
        self._path, self._id = path, next(_numbers)

    def id(self) -> int:
        return self._id

    def unpersist(self, blocking: bool) -> None:
        pass

    @internal
    def pickled(self) -> bytes:
        with open(self._path, "rb") as file:
            return file.read()
