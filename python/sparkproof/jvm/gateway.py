"""py4j's gateway: the Java classes that PySpark can find by name."""

from __future__ import annotations

import os
from types import SimpleNamespace
from typing import Any

from sparkproof.jvm import bridges, errors, patches, settings
from sparkproof.jvm.column import Metadata, WindowSpec
from sparkproof.jvm.context import Context, Level, Logger, Utils
from sparkproof.jvm.frame import storage_level
from sparkproof.jvm.functions import functions
from sparkproof.jvm.objects import Java, Missing, Record, guarded
from sparkproof.jvm.rdd import BytesToString
from sparkproof.jvm.session import Sessions
from sparkproof.jvm.settings import SparkConf
from sparkproof.jvm.table_functions import UserDefinedPythonTableFunction
from sparkproof.jvm.udf import UserDefinedPythonFunction, Workers


class _Package(Missing):
    """A prefix of a Java name; the empty one is the JVM view."""

    def __init__(self, name: str, classes: dict[str, Any]) -> None:
        super().__init__(name)
        self._classes = classes

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        path = f"{self._name}.{name}" if self._name else name
        vars(self)[name] = self._classes[path] if path in self._classes else _Package(path, self._classes)
        return vars(self)[name]

    def __bool__(self) -> bool:  # type: ignore[override]
        return not self._name or self()


class System(Java):
    def __init__(self, properties: dict[str, str]) -> None:
        self._properties = properties

    def setProperty(self, key: str, value: str) -> None:
        if not key.startswith("spark."):
            Missing(f"the Java property {key}")()
        self._properties[key] = value


class Gateway(Java):
    def __init__(self, first: dict[str, str]) -> None:
        properties = settings.submitted(first)
        workers, sessions = Workers(), Sessions()
        python = bridges.PythonUtils()
        # The JVM would have taken its zone from this process, which the gateway's may not share.
        zone = os.environ.get("TZ", "").lstrip(":")
        defaults = {"spark.sql.session.timeZone": zone} if zone and not zone.startswith("/") else {}

        def constructor(name: str, build: Any) -> dict[str, Any]:
            return {name: guarded(lambda *arguments: build(*arguments), name.rpartition(".")[2])}

        spark = "org.apache.spark."
        sql_functions, sql_utils = functions(), bridges.PythonSQLUtils(sessions)
        classes: dict[str, Any] = {
            **constructor("SparkConf", lambda load=True: SparkConf(properties if load else {})),
            **constructor("JavaSparkContext", lambda conf: Context(conf, workers, defaults, sessions)),
            **constructor("PythonAccumulatorV2", lambda *address: Java()),
            **constructor("SimplePythonFunction", workers.function),
            **constructor("BytesToString", BytesToString),
            **constructor(spark + "storage.StorageLevel", storage_level),
            **constructor(
                spark + "sql.execution.python.UserDefinedPythonFunction", UserDefinedPythonFunction
            ),
            **constructor(
                spark + "sql.execution.python.UserDefinedPythonTableFunction", UserDefinedPythonTableFunction
            ),
            **dict.fromkeys(("PythonUtils", "PythonRDD", "SerDeUtil"), python),
            **dict.fromkeys(("functions", spark + "sql.functions"), sql_functions),
            **dict.fromkeys(("PythonSQLUtils", spark + "sql.api.python.PythonSQLUtils"), sql_utils),
            **dict.fromkeys(("org.apache.log4j.LogManager", "org.apache.log4j.Logger"), Logger()),
            "org.apache.log4j.Level": Level(),
            "java.lang.System": System(properties),
            "py4j.reflection.TypeUtil": errors.TypeUtil(),
            "Encoders": Record(STRING=Java()),
            "PythonErrorUtils": errors.PythonErrorUtils(),
            spark + "SparkFiles": workers,
            spark + "util.Utils": Utils(),
            spark + "SparkThrowableHelper": errors.SparkThrowableHelper(),
            spark + "sql.classic.SparkSession": sessions,
            spark + "sql.classic.SparkSession$.MODULE$": sessions,
            spark + "sql.expressions.Window": WindowSpec(),
            spark + "sql.internal.SQLConf": errors.SQLConf(),
            spark + "sql.types.Metadata": Metadata(),
        }
        self.jvm = _Package("", classes)
        self.gateway_parameters = SimpleNamespace(auth_token="")

    def shutdown(self) -> None:
        pass


def start(first: dict[str, str]) -> Gateway:
    """Stands in for launch_gateway. `first` holds the settings of the first context."""
    gateway = Gateway(first)
    patches.apply()
    return gateway
