"""Columns and windows."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from pyspark import SparkContext

from sparkproof.jvm import datatypes, errors
from sparkproof.jvm.column_text import describe
from sparkproof.jvm.datatypes import DataType
from sparkproof.jvm.literals import literal
from sparkproof.jvm.objects import Java, call_site, require
from sparkproof.messages import Node

if TYPE_CHECKING:
    from sparkproof.jvm.analyzed import Analyzed
    from sparkproof.jvm.frame import Frame

_variables = itertools.count(1)


class Binding(NamedTuple):
    """A use of frame[name]."""

    frame: Frame
    name: str
    equated: Frame | None = None  # the other frame in frame[name] == other[name]


def origin() -> Node:
    called, user = call_site()
    place = f"{user.f_code.co_filename}:{user.f_lineno}"
    return {"python_origin": {"fragment": called.f_code.co_name, "call_site": place}}


def lit(value: Any) -> Column:
    return value if isinstance(value, Column) else Column({"literal": literal(value)})


def named(name: str, plan_id: int | None = None) -> Node:
    if name == "*" or name.endswith(".*"):
        return {"unresolved_star": {"unparsed_target": None if name == "*" else name, "plan_id": plan_id}}
    return {"unresolved_attribute": {"unparsed_identifier": name, "plan_id": plan_id}}


def call(name: str, *arguments: Any, **flags: bool) -> Column:
    columns = [lit(argument) for argument in arguments]
    function = {"function_name": name, "arguments": nodes(columns), **flags}
    return Column({"unresolved_function": function, "common": {"origin": origin()}}, columns)


def nodes(columns: Iterable[Column]) -> list[Node]:
    return [column.message for column in columns]


def sort_order(column: Column) -> Node:
    order: Node = (column if "sort_order" in column.message else column.asc()).message["sort_order"]
    return order


def lambda_variable(name: str) -> Column:
    return Column({"unresolved_named_lambda_variable": {"name_parts": [f"{name}_{next(_variables)}"]}})


def _operator(name: str) -> Callable[[Column, Any], Column]:
    return lambda self, other: call(name, self, other)


def _matcher(name: str) -> Callable[[Column, str], Column]:
    def method(self: Column, pattern: str) -> Column:
        return call(name, self, pattern)

    return method


def _test(name: str) -> Callable[[Column], Column]:
    return lambda self: call(name, self)


def _order(direction: str, nulls: str) -> Callable[[Column], Column]:
    order = {"direction": "SORT_DIRECTION_" + direction, "null_ordering": "SORT_NULLS_" + nulls}
    return lambda self: Column({"sort_order": {"child": self.message, **order}}, [self])


class Column(Java):
    def __init__(self, message: Node, parts: Iterable[Column] = ()) -> None:
        self.message = message
        self.bindings: tuple[Binding, ...] = ()
        self.subqueries: tuple[Analyzed, ...] = ()
        self.is_outer = False
        for part in parts:
            self.bindings += part.bindings
            self.subqueries += part.subqueries
            self.is_outer |= part.is_outer

    plus, minus, multiply = _operator("+"), _operator("-"), _operator("*")
    divide, mod = _operator("/"), _operator("%")
    lt, leq, gt, geq = _operator("<"), _operator("<="), _operator(">"), _operator(">=")
    and_, or_ = _operator("and"), _operator("or")
    bitwiseAND, bitwiseOR, bitwiseXOR = _operator("&"), _operator("|"), _operator("^")
    contains = _operator("contains")
    like, rlike, ilike = _matcher("like"), _matcher("rlike"), _matcher("ilike")
    isNull, isNotNull, isNaN = _test("isNull"), _test("isNotNull"), _test("isNaN")
    asc = asc_nulls_first = _order("ASCENDING", "FIRST")
    asc_nulls_last = _order("ASCENDING", "LAST")
    desc = desc_nulls_last = _order("DESCENDING", "LAST")
    desc_nulls_first = _order("DESCENDING", "FIRST")

    def equalTo(self, other: Any) -> Column:
        return self._equality("==", other)

    def eqNullSafe(self, other: Any) -> Column:
        return self._equality("<=>", other)

    def notEqual(self, other: Any) -> Column:
        return call("not", self._equality("==", other))

    def _equality(self, operator: str, other: Any) -> Column:
        result = call(operator, self, other)
        plain = isinstance(other, Column) and all("unresolved_attribute" in c.message for c in (self, other))
        if plain and len(result.bindings) == 2:
            left, right = result.bindings
            if left.name == right.name:
                result.bindings = (left._replace(equated=right.frame), right._replace(equated=left.frame))
        return result

    def startsWith(self, other: Column | str) -> Column:
        return call("startsWith", self, other)

    def endsWith(self, other: Column | str) -> Column:
        return call("endsWith", self, other)

    def substr(self, start: Column | int, length: Column | int) -> Column:
        return call("substr", self, start, length)

    def isin(self, values: list[Column] | Frame) -> Column:
        if isinstance(values, (list, tuple)):
            return call("in", self, *values)
        function = self.message.get("unresolved_function", {})
        operands = function["arguments"] if function.get("function_name") == "struct" else [self.message]
        subquery = values.subquery("IN", in_subquery_values=operands)
        return Column(subquery.message, [self, subquery])

    def apply(self, key: Any) -> Column:
        key = lit(key)
        return Column(
            {"unresolved_extract_value": {"child": self.message, "extraction": key.message}}, [self, key]
        )

    getItem = getField = apply

    def withField(self, name: str, value: Column) -> Column:
        update = {"struct_expression": self.message, "field_name": name, "value_expression": value.message}
        return Column({"update_fields": update}, [self, value])

    def dropFields(self, names: list[str]) -> Column:
        require(names, "dropping no fields")
        node = self.message
        for name in names:
            node = {"update_fields": {"struct_expression": node, "field_name": name}}
        return Column(node, [self])

    def as_(self, name: str | list[str], metadata: Metadata | None = None) -> Column:
        names = [name] if isinstance(name, str) else list(name)
        text = None if metadata is None else metadata.json()
        return Column({"alias": {"expr": self.message, "name": names, "metadata": text}}, [self])

    def cast(self, to: str | DataType) -> Column:
        return self._cast(to, None)

    def try_cast(self, to: str | DataType) -> Column:
        return self._cast(to, "EVAL_MODE_TRY")

    def _cast(self, to: str | DataType, mode: str | None) -> Column:
        cast: Node = {"expr": self.message, "eval_mode": mode}
        if isinstance(to, str):
            context: Any = SparkContext._active_spark_context
            context._jsc.parser().check_type(to)
            cast["type_str"] = to
        else:
            cast["type"] = datatypes.to_message(to.json())
        return Column({"cast": cast, "common": {"origin": origin()}}, [self])

    def when(self, condition: Column, value: Any) -> Column:
        return self._extend_when("when", condition, lit(value))

    def otherwise(self, value: Any) -> Column:
        return self._extend_when("otherwise", lit(value))

    def _extend_when(self, method: str, *more: Column) -> Column:
        function = self.message.get("unresolved_function", {})
        if function.get("function_name") != "when" or len(function["arguments"]) % 2:
            raise errors.illegal_argument(f"{method}() must follow when(), and not otherwise()")
        function = {**function, "arguments": function["arguments"] + nodes(more)}
        return Column({**self.message, "unresolved_function": function}, [self, *more])

    def over(self, window: WindowSpec) -> Column:
        node = {
            "window_function": self.message,
            "partition_spec": nodes(window._partition),
            "order_spec": [sort_order(column) for column in window._order],
            "frame_spec": window._frame,
        }
        return Column({"window": node}, [self, *window._partition, *window._order])

    def outer(self) -> Column:
        column = Column(self.message, [self])
        column.is_outer = True
        return column

    def toString(self) -> str:
        require(not self.is_outer, "the text of an outer Column")
        return describe(self.message, any(binding.frame.lineage.qualified for binding in self.bindings))


class Metadata(Java):
    def __init__(self, text: str = "{}") -> None:
        self._text = text

    def fromJson(self, text: str) -> Metadata:
        return Metadata(text)

    def json(self) -> str:
        return self._text


class WindowSpec(Java):
    """An empty one also serves as the Window object."""

    def __init__(
        self, partition: Iterable[Column] = (), order: Iterable[Column] = (), frame: Node | None = None
    ) -> None:
        self._partition, self._order, self._frame = list(partition), list(order), frame

    def partitionBy(self, columns: list[Column]) -> WindowSpec:
        return WindowSpec(columns, self._order, self._frame)

    def orderBy(self, columns: list[Column]) -> WindowSpec:
        return WindowSpec(self._partition, columns, self._frame)

    def rowsBetween(self, start: int, end: int) -> WindowSpec:
        return self._between("FRAME_TYPE_ROW", "integer", start, end)

    def rangeBetween(self, start: int, end: int) -> WindowSpec:
        return self._between("FRAME_TYPE_RANGE", "long", start, end)

    def _between(self, kind: str, width: str, start: int, end: int) -> WindowSpec:
        def boundary(offset: int, unbounded: int) -> Node:
            if offset in (0, unbounded):
                return {"unbounded" if offset else "current_row": True}
            require(width == "long" or "integer" in literal(offset), "a frame of so many rows")
            return {"value": {"literal": {width: offset}}}

        frame = {"frame_type": kind, "lower": boundary(start, -(2**63)), "upper": boundary(end, 2**63 - 1)}
        return WindowSpec(self._partition, self._order, frame)
