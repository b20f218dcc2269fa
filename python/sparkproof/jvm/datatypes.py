"""Data types, between PySpark's JSON and Connect's messages."""

from __future__ import annotations

import functools
import json
import re
from typing import Any

from pyspark.sql import types

from sparkproof.jvm.objects import Java, require, unsupported
from sparkproof.messages import Node

_PLAIN = "binary boolean byte short integer long float double string date timestamp timestamp_ntz"
_KINDS = {name: name for name in _PLAIN.split()} | {"void": "null", "variant": "variant"}
_KINDS["interval"] = "calendar_interval"
_NAMES = {kind: name for name, kind in _KINDS.items()}
_UNITS = {
    "day_time_interval": ["day", "hour", "minute", "second"],
    "year_month_interval": ["year", "month"],
}
# Types written as name(parameters): the message's field and its parameters.
_SIZED = {
    "decimal": ("decimal", ["precision", "scale"]),
    "char": ("char", ["length"]),
    "varchar": ("var_char", ["length"]),
    "time": ("time", ["precision"]),
}


class DataType(Java):
    def __init__(self, text: str) -> None:
        self._json = text

    def json(self) -> str:
        return self._json

    def treeString(self, depth: int = 2**31 - 1) -> str:
        return str(parse(self._json).treeString(depth))

    def simpleString(self) -> str:
        return str(parse(self._json).simpleString())


@functools.lru_cache(maxsize=1024)
def parse(text: str) -> Any:
    """Returns PySpark's object for a type. It is shared, so it must not reach the user."""
    return types._parse_datatype_json_string(text)


@functools.lru_cache(maxsize=1024)
def to_message(text: str) -> Node:
    return _message(json.loads(text))


def to_json(message: Any) -> str:
    return _to_json(message.FromString, message.SerializeToString())


@functools.lru_cache(maxsize=1024)
def _to_json(parse_message: Any, serialized: bytes) -> str:
    value = _json(parse_message(serialized))
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _message(value: Any) -> Node:
    if isinstance(value, str):
        return _simple_message(value)
    if value["type"] == "array":
        element = _message(value["elementType"])
        return {"array": {"element_type": element, "contains_null": value["containsNull"]}}
    if value["type"] == "map":
        entry = {"key_type": _message(value["keyType"]), "value_type": _message(value["valueType"])}
        return {"map": {**entry, "value_contains_null": value["valueContainsNull"]}}
    require(value["type"] == "struct", "a user-defined type")
    return {"struct": {"fields": [_field_message(field) for field in value["fields"]]}}


def _field_message(field: Any) -> Node:
    require("__COLLATIONS" not in field["metadata"], "a collated type")
    return {
        "name": field["name"],
        "data_type": _message(field["type"]),
        "nullable": field["nullable"],
        "metadata": json.dumps(field["metadata"]) if field["metadata"] else None,
    }


def _simple_message(text: str) -> Node:
    if text in _KINDS:
        return {_KINDS[text]: {}}
    name, *words = re.findall(r"[\w-]+", text)
    if name in _SIZED:
        kind, parameters = _SIZED[name]
        return {kind: dict(zip(parameters, map(int, words)))}
    for kind, units in _UNITS.items():
        if name == "interval" and words[0] in units:
            return {kind: {"start_field": units.index(words[0]), "end_field": units.index(words[-1])}}
    unsupported(f"the type {text}")


def _json(message: Any) -> Any:
    kind = message.WhichOneof("kind")
    detail = getattr(message, kind)
    if kind == "string" and detail.collation not in ("", "UTF8_BINARY"):
        unsupported("a collated type")
    if kind in _NAMES:
        return _NAMES[kind]
    if kind == "struct":
        return {"type": kind, "fields": [_field_json(field) for field in detail.fields]}
    if kind == "array":
        element = _json(detail.element_type)
        return {"type": kind, "elementType": element, "containsNull": detail.contains_null}
    if kind == "map":
        entry = {"keyType": _json(detail.key_type), "valueType": _json(detail.value_type)}
        return {"type": kind, **entry, "valueContainsNull": detail.value_contains_null}
    if kind in _UNITS:
        units = _UNITS[kind]
        end = units[detail.end_field] if detail.HasField("end_field") else units[-1]
        return "interval " + " to ".join(dict.fromkeys((units[detail.start_field], end)))
    for name, (sized, parameters) in _SIZED.items():
        if kind == sized:
            return f"{name}({','.join(str(getattr(detail, p)) for p in parameters)})"
    unsupported(f"the type {kind}")


def _field_json(field: Any) -> Any:
    return {
        "name": field.name,
        "type": _json(field.data_type),
        "nullable": field.nullable,
        "metadata": json.loads(field.metadata or "{}"),
    }
