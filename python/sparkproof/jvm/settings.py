"""SparkConf and RuntimeConfig, and the settings that spark-submit would have supplied."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable
from typing import Any

from pyspark.find_spark_home import _find_spark_home

from sparkproof import evidence, run
from sparkproof.client import Client
from sparkproof.history import History
from sparkproof.jvm.objects import Java, Record, internal, require

_SUBMIT_FLAGS = {
    "--driver-java-options": "spark.driver.extraJavaOptions",
    "--driver-class-path": "spark.driver.extraClassPath",
    "--driver-memory": "spark.driver.memory",
    "--executor-memory": "spark.executor.memory",
    "--jars": "spark.jars",
    "--master": "spark.master",
    "--name": "spark.app.name",
    "--packages": "spark.jars.packages",
    "--repositories": "spark.jars.repositories",
}


def submitted(first: dict[str, str]) -> dict[str, str]:
    """Returns the JVM's system properties. The first context's settings outlive it there."""
    settings = {"spark.master": os.environ.get("MASTER", "local[*]"), "spark.app.name": "pyspark-shell"}
    settings |= {"spark.submit.deployMode": "client", "spark.submit.pyFiles": ""}
    folder = os.environ.get("SPARK_CONF_DIR") or os.path.join(_find_spark_home(), "conf")
    if os.path.isfile(defaults := os.path.join(folder, "spark-defaults.conf")):
        with open(defaults, encoding="utf-8") as file:
            text = file.read()
        require("\\" not in text, "spark-defaults.conf with escapes")
        settings.update(re.findall(r"^\s*(spark\.[^\s=:]+)[ \t]*[=:]?[ \t]*(.*?)\s*$", text, re.MULTILINE))
    settings |= run.CONF | first
    words = shlex.split(os.environ.get("PYSPARK_SUBMIT_ARGS", "pyspark-shell"))
    require(len(words) % 2 and words[-1] == "pyspark-shell", "this PYSPARK_SUBMIT_ARGS")
    for flag, value in zip(words[::2], words[1::2]):
        require(flag == "--conf" or flag in _SUBMIT_FLAGS, f"{flag} in PYSPARK_SUBMIT_ARGS")
        key, _, value = value.partition("=") if flag == "--conf" else (_SUBMIT_FLAGS[flag], "", value)
        settings[key] = value
    return settings


class SparkConf(Java):
    def __init__(self, settings: dict[str, str]) -> None:
        self.settings = dict(settings)

    def set(self, key: str, value: str) -> SparkConf:
        self.settings[key] = value
        return self

    def contains(self, key: str) -> bool:
        if key not in self.settings and key.startswith(("spark.driver.", "spark.app.", "spark.ui.")):
            evidence.doubt(f"it looked for {key}, which a JVM may set")
        return key in self.settings

    def get(self, key: str, *default: str) -> str:
        return self.settings[key] if key in self.settings else default[0]

    def getAll(self) -> list[Record]:
        return [Record(_1=key, _2=value) for key, value in self.settings.items()]

    def toDebugString(self) -> str:
        return "\n".join(f"{key}={value}" for key, value in sorted(self.settings.items()))


class RuntimeConfig(Java):
    """It also serves as the session's SQLConf."""

    def __init__(self, client: Client, history: History) -> None:
        self._client, self._history = client, history
        self._known: dict[object, Any] = {}

    @internal
    def remember(self, question: object, answer: Callable[[], Any]) -> Any:
        """Asks once, until a setting may have changed."""
        if question not in self._known:
            self._known[question] = answer()
        return self._known[question]

    @internal
    def forget(self) -> None:
        self._known.clear()

    def set(self, key: str, value: str | bool | int) -> None:
        self.forget()
        text = value if isinstance(value, str) else str(value).lower()
        self._client.config(set={"pairs": [{"key": key, "value": text}]})
        self._history.change(key)

    def unset(self, key: str) -> None:
        self.forget()
        self._client.config(unset={"keys": [key]})
        self._history.change(key)

    def get(self, key: str, *default: str | None) -> Any:
        pairs = [{"key": key, "value": value} for value in default]
        request = {"get_with_default": {"pairs": pairs}} if default else {"get": {"keys": [key]}}
        return self.remember((key, *default), lambda: self._client.config(**request)[key])

    def getConfs(self, keys: list[str]) -> list[str]:
        values = self.remember(("all", *keys), lambda: self._client.config(get={"keys": keys}))
        return [values[key] for key in keys]

    def getAllAsJava(self) -> dict[str, str | None]:
        evidence.doubt("it listed all settings, and a JVM adds its own")
        return self._client.config(get_all={})

    def getAll(self) -> Record:
        return Record(asJava=self.getAllAsJava())

    def isModifiable(self, key: str) -> bool:
        return self._client.config(is_modifiable={"keys": [key]})[key] == "true"

    @internal
    def apply(self, options: dict[str, str]) -> None:
        """Takes a later builder's options, but for those that a running session cannot."""
        for key, value in options.items():
            if ("applied", key, value) in self._known or key == "spark.master":
                continue
            try:
                if self.get(key, None) != value:
                    self.set(key, value)
            except Exception as error:
                if not str(getattr(error, "getCondition", str)()).startswith("CANNOT_MODIFY"):
                    raise
        self._known.update((("applied", key, value), True) for key, value in options.items())

    def __getattr__(self, name: str) -> Any:
        """Answers the getters of SQLConf that PySpark calls."""
        if name not in _GETTERS:
            return super().__getattr__(name)
        key, convert = _GETTERS[name]
        return lambda: convert(self.get("spark.sql." + key))


def _flag(text: str) -> bool:
    return text.lower() == "true"


_GETTERS: dict[str, tuple[str, Callable[[str], object]]] = {
    "arrowMaxRecordsPerBatch": ("execution.arrow.maxRecordsPerBatch", int),
    "arrowPySparkEnabled": ("execution.arrow.pyspark.enabled", _flag),
    "arrowPySparkFallbackEnabled": ("execution.arrow.pyspark.fallback.enabled", _flag),
    "arrowPySparkSelfDestructEnabled": ("execution.arrow.pyspark.selfDestruct.enabled", _flag),
    "arrowSafeTypeConversion": ("execution.pandas.convertToArrowArraySafely", _flag),
    "arrowUseLargeVarTypes": ("execution.arrow.useLargeVarTypes", _flag),
    "defaultDataSourceName": ("sources.default", str),
    "inferDictAsStruct": ("pyspark.inferNestedDictAsStruct.enabled", _flag),
    "isReplEagerEvalEnabled": ("repl.eagerEval.enabled", _flag),
    "legacyInferArrayTypeFromFirstElement": ("pyspark.legacy.inferArrayTypeFromFirstElement.enabled", _flag),
    "legacyInferMapStructTypeFromFirstItem": ("pyspark.legacy.inferMapTypeFromFirstPair.enabled", _flag),
    "pandasStructHandlingMode": ("execution.pandas.structHandlingMode", str),
    "pysparkToJSONReturnDataFrame": ("pyspark.toJSON.returnDataFrame", _flag),
    "sessionLocalTimeZone": ("session.timeZone", str),
}
