"""Dataset's methods."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from sparkproof.jvm import datatypes, lineage
from sparkproof.jvm.analyzed import Analyzed
from sparkproof.jvm.column import Binding, Column, Metadata, call, lit, named, nodes, sort_order
from sparkproof.jvm.datatypes import DataType
from sparkproof.jvm.files import Writer, WriterV2
from sparkproof.jvm.grouped import Grouped, udf_of
from sparkproof.jvm.objects import Java, Record, call_site, internal, require, unsupported
from sparkproof.jvm.results import Answer
from sparkproof.jvm.statistics import NaFunctions, StatFunctions
from sparkproof.messages import Node

if TYPE_CHECKING:
    from sparkproof.jvm.session import Session

_JOIN_TYPES = {
    spelling: "JOIN_TYPE_" + kind
    for kind, spellings in {
        "INNER": "inner",
        "CROSS": "cross",
        "FULL_OUTER": "outer full fullouter",
        "LEFT_OUTER": "left leftouter",
        "RIGHT_OUTER": "right rightouter",
        "LEFT_SEMI": "semi leftsemi",
        "LEFT_ANTI": "anti leftanti",
    }.items()
    for spelling in spellings.split()
}
_LEVEL = {"useDisk": "use_disk", "useMemory": "use_memory", "useOffHeap": "use_off_heap"}
_LEVEL |= {"deserialized": "deserialized", "replication": "replication"}


def storage_level(*values: object) -> Record:
    return Record(**dict(zip(_LEVEL, values)))


def level_message(level: Record | None) -> Node | None:
    return None if level is None else {field: getattr(level, name)() for name, field in _LEVEL.items()}


def _join_type(how: str) -> str:
    return _JOIN_TYPES.get(how.lower().replace("_", "")) or unsupported(f"the join type {how!r}")


def _set_operation(kind: str, keep_duplicates: bool) -> Callable[[Frame, Frame], Frame]:
    def method(self: Frame, other: Frame) -> Frame:
        return self._combine(other, kind, is_all=keep_duplicates)

    return method


def _grouping(kind: str) -> Callable[[Frame, list[Column]], Grouped]:
    def method(self: Frame, columns: list[Column]) -> Grouped:
        return Grouped(self, kind, columns)

    return method


def _view(is_global: bool, replace: bool) -> Callable[[Frame, str], None]:
    def method(self: Frame, name: str) -> None:
        view = {"input": self.reference, "name": name, "is_global": is_global, "replace": replace}
        self.session.command(create_dataframe_view=view)
        self.session.note_view(name, self)

    return method


class Frame(Analyzed):
    # What it is.

    def sparkSession(self) -> Session:
        return self.session

    def isStreaming(self) -> bool:
        return False  # there is no stand-in for readStream

    def isLocal(self) -> bool:
        return self.partitions is None and bool(self._analyze("is_local").is_local)

    def inputFiles(self) -> list[str]:
        return list(self._analyze("input_files").files)

    def queryExecution(self) -> QueryExecution:
        return QueryExecution(self)

    def apply(self, name: str) -> Column:
        require(not name.endswith(".*"), f"frame[{name!r}]")
        column = Column(named(name, self.plan_id))
        plain = self.names.count(name) == 1 and "." not in name and "`" not in name
        if name != "*" and not (plain and self.kind_of(name)):
            self.select([Column(named(name))])  # classic resolves the name now, and may raise
        names = self.names if name == "*" else [name.strip("`").partition(".")[0]]
        column.bindings = tuple(Binding(self, each.lower()) for each in names)
        return column

    col = apply

    def colRegex(self, pattern: str) -> Column:
        return Column({"unresolved_regex": {"col_name": pattern, "plan_id": self.plan_id}})

    def scalar(self) -> Column:
        column: Column = self.subquery("SCALAR")
        return column

    def exists(self) -> Column:
        column: Column = self.subquery("EXISTS")
        return column

    # Columns.

    def select(self, columns: list[Column]) -> Frame:
        frame = self.derive("project", columns, expressions=nodes(columns))
        frame.lineage.remake(name for c in columns for name in c.message.get("alias", {}).get("name", ()))
        return frame

    def selectExpr(self, texts: list[str]) -> Frame:
        return self.select([Column({"expression_string": {"expression": text}}) for text in texts])

    def withColumn(self, name: str, column: Column) -> Frame:
        return self.withColumns([name], [column])

    def withColumns(self, names: list[str], columns: list[Column]) -> Frame:
        if not names:
            return self.select([Column(named("*"))])
        aliases = [{"expr": column.message, "name": [name]} for name, column in zip(names, columns)]
        frame = self.derive("with_columns", columns, aliases=aliases)
        frame.lineage.remake(names)
        return frame

    def withMetadata(self, name: str, metadata: Metadata) -> Frame:
        alias = {"expr": self.apply(name).message, "name": [name], "metadata": metadata.json()}
        return self.derive("with_columns", aliases=[alias])

    def withColumnRenamed(self, old: str, new: str) -> Frame:
        return self.withColumnsRenamed([old], [new])

    def withColumnsRenamed(self, olds: list[str], news: list[str]) -> Frame:
        renames = [{"col_name": old, "new_col_name": new} for old, new in zip(olds, news)]
        return self.derive("with_columns_renamed", renames=renames) if olds else self.withColumns([], [])

    def drop(self, first: list[str] | Column, rest: list[Column] = []) -> Frame:  # noqa: B006
        if isinstance(first, Column):
            return self.derive("drop", [first, *rest], columns=nodes([first, *rest]))
        return self.derive("drop", column_names=first)

    def toDF(self, names: list[str]) -> Frame:
        return self.derive("to_df", column_names=names)

    def to(self, schema: DataType) -> Frame:
        return self.derive("to_schema", schema=datatypes.to_message(schema.json()))

    def as_(self, alias: str) -> Frame:
        frame = self.derive("subquery_alias", alias=alias)
        frame.lineage.qualified = True
        return frame

    def unpivotWithSeq(self, ids: list[Column], *rest: Any) -> Frame:
        *values, variable, value = rest
        return self.derive(
            "unpivot",
            [*ids, *(values[0] if values else ())],
            ids=nodes(ids),
            values={"values": nodes(values[0])} if values else None,
            variable_column_name=variable,
            value_column_name=value,
        )

    def transpose(self, *index: Column) -> Frame:
        return self.derive("transpose", index, index_columns=nodes(index))

    # Rows.

    def filter(self, condition: Column | str) -> Frame:
        if isinstance(condition, str):
            condition = Column({"expression_string": {"expression": condition}})
        return self.derive("filter", [condition], condition=condition.message)

    def limit(self, count: int) -> Frame:
        return self.derive("limit", limit=count)

    def offset(self, count: int) -> Frame:
        return self.derive("offset", offset=count)

    def sort(self, columns: list[Column]) -> Frame:
        return self.derive("sort", columns, order=list(map(sort_order, columns)), is_global=True)

    def sortWithinPartitions(self, columns: list[Column]) -> Frame:
        return self.derive("sort", columns, order=list(map(sort_order, columns)), is_global=False)

    def distinct(self) -> Frame:
        return self.derive("deduplicate", all_columns_as_keys=True)

    def dropDuplicates(self, names: Any = None) -> Frame:
        return self.distinct() if names is None else self.derive("deduplicate", column_names=list(names))

    def sample(self, replace: bool, fraction: float, seed: int) -> Frame:
        return self.derive("sample", upper_bound=fraction, with_replacement=replace, seed=seed)

    def randomSplit(self, weights: list[float], seed: int) -> list[Frame]:
        bounds = list(itertools.accumulate((weight / sum(weights) for weight in weights), initial=0.0))
        fixed = {"with_replacement": False, "seed": seed, "deterministic_order": True}
        return [
            self.derive("sample", lower_bound=a, upper_bound=b, **fixed) for a, b in zip(bounds, bounds[1:])
        ]

    def coalesce(self, count: int) -> Frame:
        frame = self.derive("repartition", num_partitions=count, shuffle=False)
        frame.partitions = 1 if count == 1 else self.partitions and min(count, self.partitions)
        return frame

    def repartition(self, first: int | list[Column], columns: list[Column] | None = None) -> Frame:
        count, columns = (first, columns) if isinstance(first, int) else (None, first)
        if columns is None:
            frame = self.derive("repartition", num_partitions=count, shuffle=True)
        else:
            require(not any("sort_order" in c.message for c in columns), "repartition by a sort order")
            frame = self._repartition(count, columns)
        frame.partitions = count
        return frame

    def repartitionByRange(self, first: int | list[Column], columns: list[Column] = []) -> Frame:  # noqa: B006
        count, columns = (first, columns) if isinstance(first, int) else (None, first)
        return self._repartition(count, [Column({"sort_order": sort_order(c)}, [c]) for c in columns])

    def _repartition(self, count: int | None, columns: list[Column]) -> Frame:
        return self.derive(
            "repartition_by_expression", columns, partition_exprs=nodes(columns), num_partitions=count
        )

    def hint(self, name: str, parameters: list[Any]) -> Frame:
        columns = [lit(parameter) for parameter in parameters]
        return self.derive("hint", columns, name=name, parameters=nodes(columns))

    groupBy, rollup, cube = _grouping("GROUPBY"), _grouping("ROLLUP"), _grouping("CUBE")

    def groupingSets(self, sets: list[list[Column]], columns: list[Column]) -> Grouped:
        return Grouped(
            self, "GROUPING_SETS", columns, grouping_sets=[{"grouping_set": nodes(s)} for s in sets]
        )

    def mapInPandas(self, udf: Column, barrier: bool, profile: None) -> Frame:
        return self.derive("map_partitions", func=udf_of(udf), is_barrier=barrier)

    mapInArrow = mapInPandas

    def na(self) -> NaFunctions:
        return NaFunctions(self)

    def stat(self) -> StatFunctions:
        return StatFunctions(self)

    def describe(self, names: list[str]) -> Frame:
        return self.derive("describe", cols=names)

    def summary(self, statistics: list[str]) -> Frame:
        return self.derive("summary", statistics=statistics)

    # Two frames.

    union, except_ = _set_operation("UNION", True), _set_operation("EXCEPT", False)
    intersect, intersectAll = _set_operation("INTERSECT", False), _set_operation("INTERSECT", True)
    exceptAll = _set_operation("EXCEPT", True)

    def unionByName(self, other: Frame, allow_missing: bool) -> Frame:
        return self._combine(other, "UNION", is_all=True, by_name=True, allow_missing_columns=allow_missing)

    def _combine(self, other: Frame, kind: str, **flags: bool) -> Frame:
        sides = {"left_input": self.reference, "right_input": other.reference}
        return Frame(
            self.session, {"set_op": {**sides, "set_op_type": "SET_OP_TYPE_" + kind, **flags}}, [self, other]
        )

    def crossJoin(self, other: Frame) -> Frame:
        return self.join(other, [], "cross")

    def join(self, other: Frame, on: Column | list[str] = [], how: str = "inner") -> Frame:  # noqa: B006
        kind = _join_type(how)
        join: Node = {"left": self.reference, "right": other.reference, "join_type": kind}
        twins = lineage.shared(self.lineage, other.lineage)
        confusing = False
        if isinstance(on, Column):
            join["join_condition"] = on.message
            for frame, name, equated in on.bindings:
                # Classic reads left[key] == right[key] as it is meant.
                meant = self is not other and {frame, equated} == {self, other}
                confusing |= name in twins and not meant and other.lineage.descends_from(frame.lineage)
        else:
            join["using_columns"] = on
            if kind == "JOIN_TYPE_INNER":  # both copies of a key have the same value
                twins = [name for name in twins if name not in map(str.lower, on)]
        using = [on] if isinstance(on, Column) else []
        joined = Frame(self.session, {"join": join}, [self, other], using, self_joined=confusing)
        for name in twins if kind not in ("JOIN_TYPE_LEFT_SEMI", "JOIN_TYPE_LEFT_ANTI") else ():
            joined.lineage.twins.setdefault(name, []).append((joined.plan_id, other.lineage))
        return joined

    def lateralJoin(self, other: Frame, *rest: Any) -> Frame:
        on = [each for each in rest if isinstance(each, Column)]
        how = next((each for each in rest if isinstance(each, str)), "inner")
        join: Node = {"left": self.reference, "right": other.reference, "join_type": _join_type(how)}
        require(not lineage.shared(self.lineage, other.lineage), "a lateral join of a frame with itself")
        join["join_condition"] = on[0].message if on else None
        return Frame(self.session, {"lateral_join": join}, [self], on, enclosing=[other])

    # Actions.

    def collectToPython(self) -> Answer:
        return Answer(self.session, self.reference)

    def toPythonIterator(self, prefetch: bool) -> Answer:
        answer: Answer = Answer.or_classic(self, "toLocalIterator")
        return answer

    def tailToPython(self, count: int) -> Answer:
        return self.answer("tail", limit=count)

    def count(self) -> int:
        counting = {"group_type": "GROUP_TYPE_GROUPBY", "aggregate_expressions": [call("count", 1).message]}
        return int(self.answer("aggregate", **counting).value())

    def isEmpty(self) -> bool:
        return not self.select([]).answer("limit", limit=1).rows()

    def showString(self, count: int, truncate: int, vertical: bool) -> str:
        return str(self.answer("show_string", num_rows=count, truncate=truncate, vertical=vertical).value())

    def htmlString(self, count: int, truncate: int) -> str:
        return str(self.answer("html_string", num_rows=count, truncate=truncate).value())

    def toJSON(self) -> Frame:
        return self.select([call("to_json", call("struct", Column(named("*")))).as_("value")])

    def toJavaRDD(self) -> Frame:
        """Only toJSON() may call this: `patches` replaces the RDD that it makes."""
        require(call_site()[0].f_code.co_name == "toJSON", "Frame.toJavaRDD")
        return self

    def id(self) -> int:
        return self.toJavaRDD().plan_id

    def write(self) -> Writer:
        return Writer(self)

    def writeTo(self, table: str) -> WriterV2:
        return WriterV2(self, table)

    createTempView, createOrReplaceTempView = _view(False, False), _view(False, True)
    createGlobalTempView, createOrReplaceGlobalTempView = _view(True, False), _view(True, True)

    def persist(self, level: Record | None = None) -> Frame:
        self._analyze("persist", relation=self.reference, storage_level=level_message(level))
        return self

    cache = persist

    def unpersist(self, blocking: bool) -> Frame:
        self._analyze("unpersist", relation=self.reference, blocking=blocking)
        return self

    def storageLevel(self) -> Record:
        level = self._analyze("get_storage_level", relation=self.reference).storage_level
        return storage_level(*(getattr(level, field) for field in _LEVEL.values()))

    def localCheckpoint(self, eager: bool, level: Record | None = None) -> Frame:
        command = {
            "relation": self.reference,
            "local": True,
            "eager": eager,
            "storage_level": level_message(level),
        }
        result = self.session.command("checkpoint_command_result", checkpoint_command=command)
        return Frame(self.session, {"cached_remote_relation": result.relation}, [self])


class QueryExecution(Java):
    """Only what explain() needs."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame

    @internal
    def explain(self, mode: str) -> str:
        plan = {"root": self._frame.reference}
        return str(
            self._frame._analyze(
                "explain", plan=plan, explain_mode="EXPLAIN_MODE_" + mode.upper()
            ).explain_string
        )
