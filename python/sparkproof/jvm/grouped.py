"""RelationalGroupedDataset."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from sparkproof.jvm import hashing
from sparkproof.jvm.column import Column, call, named, nodes
from sparkproof.jvm.literals import literal
from sparkproof.jvm.objects import Java, require
from sparkproof.messages import Node

if TYPE_CHECKING:
    from sparkproof.jvm.frame import Frame

NUMERIC = frozenset(("byte", "short", "integer", "long", "float", "double", "decimal"))
_SYNONYMS = {"average": "avg", "mean": "avg", "std": "stddev", "size": "count"}
_LARGEST_ORDERED_MAP = 4  # Scala keeps the order of a Map up to this size


def udf_of(column: Column) -> Node:
    """Returns the function of a call whose arguments are all the frame's columns."""
    udf: Node = column.message["common_inline_user_defined_function"]
    return udf


def _over_numbers(function: str) -> Callable[[Grouped, list[str]], Frame]:
    def method(self: Grouped, names: list[str]) -> Frame:
        frame = self._frame
        if names:
            plain = all(frame.kind_of(name) in NUMERIC and "." not in name for name in names)
            require(plain, f"{function} of a name that is not a numeric column's")
        else:
            require(all(map(frame.kind_of, frame.names)), f"{function} of columns that share a name")
            names = [name for name in frame.names if frame.kind_of(name) in NUMERIC]
        quoted = ["`" + name.replace("`", "``") + "`" for name in names]
        return self._aggregate([call(function, Column(named(name))) for name in quoted])

    return method


class Grouped(Java):
    def __init__(self, frame: Frame, kind: str, keys: list[Column], **fields: Any) -> None:
        self._frame, self._kind, self._keys, self._fields = frame, kind, keys, fields

    def _aggregate(self, columns: list[Column]) -> Frame:
        frame: Frame = self._frame.derive(
            "aggregate",
            [*self._keys, *columns],
            group_type="GROUP_TYPE_" + self._kind,
            grouping_expressions=nodes(self._keys),
            aggregate_expressions=nodes(columns),
            **self._fields,
        )
        frame.lineage.remake(frame.names[len(self._keys) :])
        return frame

    def agg(self, first: Column | dict[str, str], rest: list[Column] = []) -> Frame:  # noqa: B006
        if isinstance(first, Column):
            return self._aggregate([first, *rest])
        require(len(first) <= _LARGEST_ORDERED_MAP, "the column order of agg with a large dict")
        columns = []
        for name, function in hashing.reorder(first.items()):
            function = _SYNONYMS.get(function.lower(), function.lower())
            columns.append(
                call(function, 1 if (name, function) == ("*", "count") else self._frame.apply(name))
            )
        return self._aggregate(columns)

    def count(self) -> Frame:
        return self._aggregate([call("count", 1).as_("count")])

    sum, min, max = _over_numbers("sum"), _over_numbers("min"), _over_numbers("max")
    avg = mean = _over_numbers("avg")

    def pivot(self, name: str, values: list[Any] | None = None) -> Grouped:
        require(self._kind == "GROUPBY", "a pivot that does not follow groupBy")
        require(values is None or values, "a pivot on no values")
        pivot = {"col": self._frame.apply(name).message, "values": [literal(v) for v in values or ()]}
        return Grouped(self._frame, "PIVOT", self._keys, pivot=pivot)

    def flatMapGroupsInPandas(self, udf: Column) -> Frame:
        require(self._kind == "GROUPBY", "a function applied to groups that are not groupBy's")
        frame: Frame = self._frame.derive(
            "group_map", self._keys, grouping_expressions=nodes(self._keys), func=udf_of(udf)
        )
        return frame

    def flatMapCoGroupsInPandas(self, other: Grouped, udf: Column) -> Frame:
        frame: Frame = self._frame.derive(
            "co_group_map",
            input_grouping_expressions=nodes(self._keys),
            other=other._frame.reference,
            other_grouping_expressions=nodes(other._keys),
            func=udf_of(udf),
        )
        return frame

    flatMapGroupsInArrow, flatMapCoGroupsInArrow = flatMapGroupsInPandas, flatMapCoGroupsInPandas
