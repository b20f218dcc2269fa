"""The classic side of a case: PySpark's answer, as JSON."""

import datetime
import json
import math
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest import mock

from py4j.protocol import Py4JJavaError
from pyspark.errors.exceptions.captured import CapturedException

from recorder.cases import Case

BASE_CONF = {"spark.sql.session.timeZone": "UTC"}


def apply_conf(spark: Any, old: dict[str, str], new: dict[str, str]) -> None:
    for key in old.keys() - new.keys():
        spark.conf.unset(key)
    for key, value in new.items() - old.items():
        spark.conf.set(key, value)


class Shown:
    def __init__(self, text: str) -> None:
        self.text = text


class Answers:
    """The classic side. It answers the cases whose entry is None."""

    def __init__(self, spark: Any, scratch: str, known: list[dict[str, Any] | None]) -> None:
        self.spark = spark
        self.folder = os.path.join(scratch, "case", "")
        self.known, self.index = known, -1
        self.conf: dict[str, str] = {}
        self.inputs: dict[str, Any] = {}

    def table(self, schema: Any, rows: Sequence[Any], kept: bool = True) -> Any:
        frame: Any = self.spark.createDataFrame(rows, schema)
        # Keeping the RDD's rows saves a Python worker's trip for each case. The planner cannot
        # tell, but coalesce can: it groups kept partitions by where they are.
        if kept:
            self.inputs[str(id(frame))] = frame._jdf.queryExecution().analyzed().rdd().cache()
        return frame

    def show(self, frame: Any, rows: int, truncate: int, vertical: bool) -> Any:
        return Shown(frame._jdf.showString(rows, truncate, vertical))

    def file(self, name: str, content: bytes) -> None:
        path = Path(self.folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    def configure(self, conf: dict[str, str]) -> None:
        apply_conf(self.spark, self.conf, BASE_CONF | conf)
        self.conf = BASE_CONF | conf

    def visit(self, case: Case) -> None:
        self.index += 1
        whole = self.known[self.index - case.whole] or {}
        if self.known[self.index] is None and (not case.whole or whole.get("when") == "run"):
            shutil.rmtree(self.folder, ignore_errors=True)
            self.known[self.index] = answer(case)

    def close(self) -> None:
        for rdd in self.inputs.values():
            rdd.unpersist(False)
        self.spark.catalog.clearCache()


def answer(case: Case) -> dict[str, Any]:
    when = "built"
    try:
        frame = case.build()
        if isinstance(frame, Shown):
            return {"schema": "struct<show_string:string!>", "rows": [[frame.text]]}
        when, schema = "run", json.loads(frame._jdf.schema().json())
        # Unconverted values: Python's dates and timestamps cannot hold all of Spark's.
        with mock.patch("pyspark.sql.types.StructType.fromInternal", lambda _, values: values):
            return {"schema": _type_text(schema), "rows": [_value(row, schema) for row in frame.collect()]}
    except (CapturedException, Py4JJavaError) as error:
        cause: Any = error.java_exception if isinstance(error, Py4JJavaError) else error._origin
        condition, state = None, None
        if "getCondition" in dir(cause):
            condition, state = cause.getCondition(), cause.getSqlState()
        return {
            "error": condition or cause.getClass().getName(),
            "class": type(error).__name__,
            "sqlstate": state,
            "when": when,
        }


def _type_text(t: Any) -> str:
    """Writes a type with ! after whatever cannot be NULL."""
    if isinstance(t, str):
        return t
    if t["type"] == "array":
        return f"array<{_type_text(t['elementType'])}{'' if t['containsNull'] else '!'}>"
    if t["type"] == "map":
        value = _type_text(t["valueType"]) + ("" if t["valueContainsNull"] else "!")
        return f"map<{_type_text(t['keyType'])},{value}>"
    fields = []
    for field in t.get("fields", []):
        metadata = (
            json.dumps(field["metadata"], sort_keys=True, separators=(",", ":")) if field["metadata"] else ""
        )
        fields.append(
            f"{field['name']}:{_type_text(field['type'])}{'' if field['nullable'] else '!'}{metadata}"
        )
    return f"{t['type']}<{','.join(fields)}>"


def _value(value: Any, t: Any) -> Any:
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(t, dict):
        if t["type"] == "array":
            return [_value(element, t["elementType"]) for element in value]
        if t["type"] == "map":
            return [[_value(k, t["keyType"]), _value(v, t["valueType"])] for k, v in value.items()]
        return [_value(element, field["type"]) for element, field in zip(value, t["fields"], strict=True)]
    if t == "binary":
        return value.hex()
    if t.startswith("decimal"):
        return format(value, "f")
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    try:
        if t == "date":
            return str(datetime.date(1970, 1, 1) + datetime.timedelta(days=value))
        if t.startswith("timestamp"):
            return str(datetime.datetime(1970, 1, 1) + datetime.timedelta(microseconds=value))
    except OverflowError:
        pass
    return value
