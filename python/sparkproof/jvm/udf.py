"""Python functions that Spark's workers run."""

from __future__ import annotations

import itertools
import os
import pickle
from io import FileIO
from typing import Any

from sparkproof import run
from sparkproof.jvm import datatypes
from sparkproof.jvm.column import Column, nodes
from sparkproof.jvm.datatypes import DataType
from sparkproof.jvm.objects import Java, internal, require
from sparkproof.messages import Node

_numbers = itertools.count()

# A worker runs this as it unpickles the function. Classic's workers inherit the folder and
# environment of the test process; those of a warm Spark must be told. The environment may hold
# credentials, so the plan carries only the name of a private file, which a cluster will not find.
_BOOTSTRAP = """
import os, pickle, sys, time
if os.path.exists(surroundings):
    with open(surroundings, "rb") as file:
        folder, files, environment = pickle.load(file)
    own = {k: v for k, v in os.environ.items() if k.startswith(("PYTHON", "SPARK_", "PYSPARK_", "OMP_"))}
    os.environ.clear()
    os.environ.update({**environment, **own})
    getattr(time, "tzset", lambda: None)()
    if os.path.isdir(folder):
        os.chdir(folder)
    from pyspark import SparkFiles
    SparkFiles._root_directory = files
    wanted = [folder, files, *(os.path.join(files, name) for name in includes)]
    wanted += environment.get("PYTHONPATH", "").split(os.pathsep)
    sys.path[:0] = [path for path in dict.fromkeys(map(os.path.abspath, wanted)) if path not in sys.path]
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
        self._environment = {k: v for k, v in os.environ.items() if not k.startswith("SPARKPROOF_")}
        self._files: dict[bytes, str] = {}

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
        wrapped = _Bootstrapped(
            surroundings=self._describe(environment),
            broadcasts={broadcast.id(): broadcast.pickled() for broadcast in broadcasts},
            includes=list(includes),
            command=bytes(command),
        )
        return PythonFunction({"command": pickle.dumps(wrapped), "python_ver": version})

    def _describe(self, executor_environment: dict[str, str]) -> str:
        content = pickle.dumps((self.folder, self.added, {**self._environment, **executor_environment}))
        if content not in self._files:
            self._files[content] = run.path(f"workers-{os.getpid()}-{next(_numbers)}")
            with FileIO(self._files[content], "w") as file:
                file.write(content)
        return self._files[content]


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
