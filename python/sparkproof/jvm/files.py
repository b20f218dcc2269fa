"""DataFrameReader, DataFrameWriter and DataFrameWriterV2."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from sparkproof.jvm import datatypes
from sparkproof.jvm.column import Column, nodes
from sparkproof.jvm.datatypes import DataType
from sparkproof.jvm.objects import Java, require, unsupported
from sparkproof.jvm.rdd import JavaRDD
from sparkproof.messages import Node

if TYPE_CHECKING:
    from sparkproof.jvm.frame import Frame
    from sparkproof.jvm.session import Session

_MODES = {"overwrite": "OVERWRITE", "append": "APPEND", "ignore": "IGNORE"}
_MODES |= dict.fromkeys(("error", "errorifexists", "default"), "ERROR_IF_EXISTS")


class _Options(Java):
    def __init__(self) -> None:
        self._options: dict[str, str] = {}

    def option(self: Any, key: str, value: str) -> Any:
        # Keys are case-insensitive, and the last one wins.
        self._options = {k: v for k, v in self._options.items() if k.lower() != key.lower()}
        self._options[key] = value
        return self


def _reading(source: str) -> Callable[[Reader, Any], Frame]:
    def method(self: Reader, paths: list[str] | JavaRDD) -> Frame:
        if isinstance(paths, JavaRDD):
            return self._parse(source, paths)
        frame: Frame = self.format(source).load(paths)
        return frame

    return method


class Reader(_Options):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._format: str | None = None
        self._schema: str | None = None

    def format(self, source: str) -> Reader:
        self._format = source
        return self

    def schema(self, schema: DataType | str) -> Reader:
        self._schema = self._session.parse_ddl(schema) if isinstance(schema, str) else schema.json()
        return self

    def load(self, paths: str | list[str] = []) -> Frame:  # noqa: B006
        source = {"format": self._format, "schema": self._schema, "options": self._options}
        source["paths"] = [paths] if isinstance(paths, str) else paths  # type: ignore[assignment]
        return self._session.frame({"read": {"data_source": source}})

    parquet, orc, text = _reading("parquet"), _reading("orc"), _reading("text")
    json, csv, xml = _reading("json"), _reading("csv"), _reading("xml")

    def table(self, name: str) -> Frame:
        require(self._schema is None, "reading a table with a schema")
        table = {"unparsed_identifier": name, "options": self._options}
        return self._session.frame({"read": {"named_table": table}}, mentioning=name)

    def _parse(self, source: str, lines: JavaRDD) -> Frame:
        schema = None if self._schema is None else datatypes.to_message(self._schema)
        frame: Frame = self._session.frame_of_lines(lines).derive(
            "parse", format="PARSE_FORMAT_" + source.upper(), schema=schema, options=self._options
        )
        return frame


def _writing(source: str) -> Callable[[Writer, str], None]:
    def method(self: Writer, path: str) -> None:
        self.format(source).save(path)

    return method


class Writer(_Options):
    def __init__(self, frame: Frame) -> None:
        super().__init__()
        self._frame = frame
        self._fields: Node = {}

    def _set(self, **fields: Any) -> Writer:
        self._fields.update(fields)
        return self

    def format(self, source: str) -> Writer:
        return self._set(source=source)

    def mode(self, name: str) -> Writer:
        mode = _MODES.get(name.lower()) or unsupported(f"the save mode {name!r}")
        return self._set(mode="SAVE_MODE_" + mode)

    def partitionBy(self, names: list[str]) -> Writer:
        return self._set(partitioning_columns=names)

    def bucketBy(self, count: int, first: str, rest: list[str]) -> Writer:
        return self._set(bucket_by={"num_buckets": count, "bucket_column_names": [first, *rest]})

    def sortBy(self, first: str, rest: list[str]) -> Writer:
        return self._set(sort_column_names=[first, *rest])

    def clusterBy(self, first: str, rest: list[str]) -> Writer:
        return self._set(clustering_columns=[first, *rest])

    def save(self, path: str | None = None) -> None:
        self._write(path=path)

    parquet, orc, text = _writing("parquet"), _writing("orc"), _writing("text")
    json, csv, xml = _writing("json"), _writing("csv"), _writing("xml")

    def saveAsTable(self, name: str) -> None:
        self._write(table={"table_name": name, "save_method": "TABLE_SAVE_METHOD_SAVE_AS_TABLE"})

    def insertInto(self, name: str) -> None:
        self._write(table={"table_name": name, "save_method": "TABLE_SAVE_METHOD_INSERT_INTO"})

    def _write(self, **target: Any) -> None:
        write = {"input": self._frame.reference, "options": self._options, **self._fields, **target}
        self._frame.session.command(write_operation=write)


def _writing_table(mode: str) -> Callable[[WriterV2], None]:
    return lambda self: self._write(mode)


class WriterV2(_Options):
    def __init__(self, frame: Frame, table: str) -> None:
        super().__init__()
        self._frame = frame
        self._fields: Node = {"input": frame.reference, "table_name": table, "table_properties": {}}

    def using(self, provider: str) -> None:
        self._fields["provider"] = provider

    def options(self, options: dict[str, str]) -> None:
        for key, value in options.items():
            self.option(key, value)

    def tableProperty(self, key: str, value: str) -> None:
        self._fields["table_properties"][key] = value

    def partitionedBy(self, first: Column, rest: list[Column]) -> None:
        self._fields["partitioning_columns"] = nodes([first, *rest])

    create, replace, append = _writing_table("CREATE"), _writing_table("REPLACE"), _writing_table("APPEND")
    createOrReplace = _writing_table("CREATE_OR_REPLACE")
    overwritePartitions = _writing_table("OVERWRITE_PARTITIONS")

    def overwrite(self, condition: Column) -> None:
        self._write("OVERWRITE", overwrite_condition=condition.message)

    def _write(self, mode: str, **fields: Node) -> None:
        write = {**self._fields, "options": self._options, "mode": "MODE_" + mode, **fields}
        self._frame.session.command(write_operation_v2=write)
