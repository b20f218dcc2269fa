"""The text inside repr(Column), for the expressions whose text is beyond doubt."""

from __future__ import annotations

import re

from sparkproof.jvm.objects import require, unsupported
from sparkproof.messages import Node

_SCALA_NAMES = {"==": "=", "not": "!"}
_SIMPLE_TYPES = {"string", "int", "bigint", "double", "float", "boolean", "date", "timestamp"}


def describe(node: Node, qualified: bool) -> str:
    """`qualified` says that a frame's own columns would be written with its alias."""
    kind = next(key for key in node if key != "common")
    body = node[kind]

    def text(child: Node) -> str:
        return describe(child, qualified)

    if kind == "unresolved_attribute":
        name: str = body["unparsed_identifier"]
        bound = body.get("plan_id") is not None
        plain = name.isidentifier() and name.isascii() and not qualified if bound else "`" not in name
        require(plain, "the text of a quoted or qualified Column")
        return name
    if kind == "literal":
        return _literal(body)
    if kind == "expression_string":
        return str(body["expression"])
    if kind == "unresolved_function":
        arguments = [text(argument) for argument in body["arguments"]]
        if body["function_name"] == "when":
            branches = [f" WHEN {a} THEN {b}" for a, b in zip(arguments[::2], arguments[1::2])]
            otherwise = f" ELSE {arguments[-1]}" if len(arguments) % 2 else ""
            return f"CASE{''.join(branches)}{otherwise} END"
        return f"{_SCALA_NAMES.get(body['function_name'], body['function_name'])}({', '.join(arguments)})"
    if kind == "alias" and len(body["name"]) == 1:
        return f"{text(body['expr'])} AS {body['name'][0]}"
    if kind == "unresolved_extract_value":
        return f"{text(body['child'])}[{text(body['extraction'])}]"
    if kind == "sort_order":
        direction = "ASC" if body["direction"].endswith("ASCENDING") else "DESC"
        return f"{text(body['child'])} {direction} NULLS {body['null_ordering'].rpartition('_')[2]}"
    if kind == "cast" and not body["eval_mode"] and body.get("type_str", "").lower() in _SIMPLE_TYPES:
        return f"CAST({text(body['expr'])} AS {body['type_str'].upper()})"
    unsupported("the text of this Column")


def _literal(literal: Node) -> str:
    ((kind, value),) = literal.items()
    if kind == "null":
        return "NULL"
    if kind in ("integer", "boolean") or (kind == "double" and (1e-3 <= abs(value) < 1e7 or not value)):
        return str(value).lower()
    if kind == "string":
        return "'" + re.sub(r"['\\]", r"\\\g<0>", value) + "'"
    unsupported("the text of this literal")
