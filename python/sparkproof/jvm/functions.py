"""org.apache.spark.sql.functions.

Nearly all of them pass their columns to the SQL function of the same name. This lists the rest.
"""

from __future__ import annotations

import random
import re
from collections.abc import Callable
from typing import Any

from sparkproof.jvm import hashing
from sparkproof.jvm.column import Column, call, lit, named, nodes
from sparkproof.jvm.frame import Frame
from sparkproof.jvm.objects import Java, guarded, require

_RENAMED = {
    "bitwise_not": "~",
    "isnan": "isNaN",
    "isnull": "isNull",
    "mean": "avg",
    "negate": "negative",
    "pow": "power",
    "timestamp_add": "timestampadd",
    "timestamp_diff": "timestampdiff",
}
# The functions that take plain values: a pattern of the initials of their arguments' types
# (Column, bool, dict, float, int, str), with lists flattened.
_SIGNATURES = {
    name: re.compile(pattern)
    for pattern, names in {
        "Cb?": "first last mode sort_array",
        "Cf?": "approx_count_distinct",
        "Ci": "format_number sha2 shiftleft shiftright shiftrightunsigned",
        "Cii": "conv",
        "Cib?": "nth_value",
        "Ci.": "lag lead",
        "C?[Cs]?": "from_unixtime to_date to_timestamp try_to_date unix_timestamp",
        "C[Cs]": "collate date_format decode encode get_json_object next_day session_window trunc",
        "Cs+": "array_join json_tuple window",
        "Css": "translate",
        "Csi": "regexp_extract substring_index",
        "CCb?": "hll_union months_between",
        "CCi?": "levenshtein",
        "C[Cs]s": "try_variant_get variant_get",
        "C[Cs]d": "from_csv from_json from_xml",
        "Cd": "schema_of_csv schema_of_json schema_of_xml to_csv to_json to_xml",
        "f?C": "log",
        "i?": "current_time ntile rand randn",
        "sC*": "concat_ws date_trunc format_string timestamp_add timestamp_diff",
        "sCi": "locate",
    }.items()
    for name in names.split()
}
_COLUMNS_ONLY = re.compile("C*")
# What is appended when a function gets just this many arguments.
_DEFAULTS: dict[tuple[str, int], object] = {
    ("bround", 1): 0,
    ("round", 1): 0,
    ("lag", 3): False,
    ("lead", 3): False,
    ("nth_value", 2): False,
    ("window", 3): "0 second",
}
_SEEDED = {("count_min_sketch", 3), ("rand", 0), ("randn", 0), ("randstr", 1), ("shuffle", 1)}
_SEEDED |= {("uniform", 2), ("uuid", 0)}
_seeds = random.SystemRandom()  # the JVM's seeds neither follow nor advance Python's


def _invoke(name: str, given: tuple[Any, ...]) -> Column:
    arguments = [a for each in given for a in (each if isinstance(each, (list, tuple)) else [each])]
    initials = "".join(type(argument).__name__[0] for argument in arguments)
    require(_SIGNATURES.get(name, _COLUMNS_ONLY).fullmatch(initials), f"{name} with such arguments")
    if name == "window" and len(arguments) == 2:
        arguments.append(arguments[1])
    overload = (name, len(arguments))
    if overload in _DEFAULTS:
        arguments.append(_DEFAULTS[overload])
    elif overload in _SEEDED:
        arguments.append(Column({"literal": {"long": _seeds.getrandbits(64) - 2**63}}))
    elif overload == ("log", 1):
        name = "ln"
    elif overload == ("unix_timestamp", 0):
        arguments.append(call("current_timestamp"))
    elif name in ("trim", "ltrim", "rtrim"):
        arguments.reverse()
    elif name in ("rand", "randn"):
        arguments = [Column({"literal": {"long": arguments[0]}})]
    elif initials.endswith("d") and isinstance(arguments[-1], dict):
        options = [text for pair in hashing.reorder(arguments.pop().items()) for text in pair]
        arguments += [call("map", *options)] if options else []
    if name in ("count_distinct", "listagg_distinct", "string_agg_distinct", "sum_distinct"):
        return call(name.removesuffix("_distinct"), *arguments, is_distinct=True)
    return call(_RENAMED.get(name, name), *arguments)


def _sorted_by(method: str) -> Callable[[functions, str], Column]:
    return lambda self, name: getattr(self.col(name), method)()


class functions(Java):
    def __getattr__(self, name: str) -> Any:
        if not re.fullmatch("[a-z][a-z0-9_]*", name) or name in ("partitioning", "udf", "udaf"):
            return super().__getattr__(name)
        vars(self)[name] = guarded(lambda *given: _invoke(name, given), name)
        return vars(self)[name]

    def col(self, name: str) -> Column:
        require(name and name.count("`") % 2 == 0 and ".." not in name, "a malformed column name")
        return Column(named(name))

    column = col
    asc, desc = _sorted_by("asc"), _sorted_by("desc")
    asc_nulls_first, asc_nulls_last = _sorted_by("asc_nulls_first"), _sorted_by("asc_nulls_last")
    desc_nulls_first, desc_nulls_last = _sorted_by("desc_nulls_first"), _sorted_by("desc_nulls_last")

    def lit(self, value: Any) -> Column:
        return lit(value)

    def expr(self, text: str) -> Column:
        return Column({"expression_string": {"expression": text}})

    def when(self, condition: Column, value: Any) -> Column:
        return call("when", condition, value)

    def broadcast(self, frame: Frame) -> Frame:
        hinted: Frame = frame.hint("broadcast", [])
        return hinted

    def call_function(self, name: str, arguments: list[Column]) -> Column:
        return Column({"call_function": {"function_name": name, "arguments": nodes(arguments)}}, arguments)

    call_udf = call_function
