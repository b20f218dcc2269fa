"""SparkSession."""

from __future__ import annotations

import re
import sys
import threading
from typing import TYPE_CHECKING, Any

import pyspark
from pyspark.sql import types

from sparkproof import evidence
from sparkproof.client import Client, SparkError
from sparkproof.jvm import datatypes, errors, rows
from sparkproof.jvm.catalog import Catalog
from sparkproof.jvm.column import Column, nodes
from sparkproof.jvm.datatypes import DataType
from sparkproof.jvm.files import Reader
from sparkproof.jvm.frame import Frame
from sparkproof.jvm.objects import Java, Option, Record, internal, require, unsupported
from sparkproof.jvm.rdd import JavaRDD
from sparkproof.jvm.settings import RuntimeConfig
from sparkproof.jvm.table_functions import TableValuedFunction, UserDefinedPythonTableFunction
from sparkproof.jvm.udf import UserDefinedPythonFunction
from sparkproof.messages import Node

if TYPE_CHECKING:
    from sparkproof.jvm.context import Context

_LINES = types.StructType().add("value", types.StringType()).json()


class Session(Java):
    def __init__(self, context: Context, options: dict[str, str]) -> None:
        self._context, self._options = context, dict(options)
        self.client = Client(self._open)
        self._conf = RuntimeConfig(self.client, context.history)
        self._views: dict[str, Frame] = {}
        self._viewed: list[Frame] = []  # plans over a view may outlive its name
        context.sessions.append(self)

    def _open(self, client: Client) -> None:
        settings = {
            "sparkproof.classic": "true",
            **self._context.session_defaults,
            **self._context.conf().settings,
            **self._options,
            "sparkproof.python": sys.executable,
            "sparkproof.version": pyspark.__version__,
            "sparkproof.context": self._context.id,
            "sparkproof.cwd": self._context.folder,
            "sparkproof.env": self._context.environment,
        }
        # PySpark turns this off for a JVM of its own. A warm Spark's sessions must stay apart.
        settings.pop("spark.sql.artifact.isolation.enabled", None)
        try:
            client.config(set={"pairs": [{"key": k, "value": v} for k, v in settings.items()]})
        except SparkError as error:
            # Classic takes any settings, and fails when it first builds the session's state.
            raise errors.illegal_argument(f"The session's settings are invalid: {error.message}") from None

    @internal
    def command(self, result: str | None = None, /, **command: Node) -> Any:
        responses = self.client.execute(command=command)
        return result and next(getattr(r, result) for r in responses if r.HasField(result))

    @internal
    def frame(self, relation: Node, mentioning: str | None = None) -> Frame:
        """Returns a frame with no input, but for the views whose names are in `mentioning`."""
        words = dict.fromkeys(re.findall(r"\w+", (mentioning or "").lower()))
        frame = Frame(self, relation, [self._views[word] for word in words if word in self._views])
        frame.lineage.qualified = mentioning is not None
        return frame

    @internal
    def note_view(self, name: str, frame: Frame) -> None:
        self._views[name.lower()] = frame
        self._viewed.append(frame)

    @internal
    def parse_ddl(self, text: str) -> str:
        def parse() -> str:
            return datatypes.to_json(self.client.analyze("ddl_parse", {"ddl_string": text}).parsed)

        return str(self._conf.remember(("ddl", text), parse))

    @internal
    def check_type(self, text: str) -> None:
        """Raises now if the text is not a type, as classic's cast does."""
        try:
            self.parse_ddl(text)
        except SparkError:  # it was read as a schema, so this is not the error that a cast gives
            self.range(0, 1, 1, 1).select(
                [Column({"cast": {"expr": {"literal": {"integer": 0}}, "type_str": text}})]
            )

    @internal
    def frame_of_lines(self, lines: JavaRDD) -> Frame:
        return self._inline([(line,) for line in lines.source.collect()], _LINES, lines.source._partitions)

    def _inline(self, values: list[Any], schema: str, slices: int | None) -> Frame:
        if slices is None:
            evidence.doubt("it made a frame from an RDD whose partitions we do not know")
        data = rows.encode(values, datatypes.parse(schema))
        count = {"literal": {"integer": slices or self._context.defaultParallelism()}}
        local = {"local_relation": {"data": data, "schema": schema}}
        frame = Frame(self, {"hint": {"input": local, "name": "sparkproof_slices", "parameters": [count]}})
        frame.partitions = slices
        return frame

    def applySchemaToPythonRDD(self, rdd: JavaRDD, schema: str) -> Frame:
        return self._inline(rdd.source.collect(), schema, rdd.source._partitions)

    def createDataset(self, lines: JavaRDD, encoder: object) -> JavaRDD:
        return lines  # on its way to the reader

    def range(self, start: int, end: int, step: int, partitions: int) -> Frame:
        return Frame(
            self, {"range": {"start": start, "end": end, "step": step, "num_partitions": partitions}}
        )

    def sql(self, query: str, arguments: list[Column] | dict[str, Column]) -> Frame:
        sql: Node = {"query": query}
        if isinstance(arguments, dict):
            sql["named_arguments"] = {name: column.message for name, column in arguments.items()}
        else:
            sql["pos_arguments"] = nodes(arguments)
        if not re.match(r"\s*\(*\s*(select|values)\b", query, re.IGNORECASE):  # it may be a command
            self._conf.forget()
            if change := re.match(r"\s*(use\b|(?:re)?set\s*[\w.]*)", query, re.IGNORECASE):
                self._context.history.change(change[1].lower())
            result = self.command("sql_command_result", sql_command={"input": {"sql": sql}}).relation
            kind = result.WhichOneof("rel_type")
            return self.frame({kind: getattr(result, kind)}, mentioning=query)
        return self.frame({"sql": sql}, mentioning=query)

    def table(self, name: str) -> Frame:
        return self.read().table(name)

    def read(self) -> Reader:
        return Reader(self)

    def parseDataType(self, text: str) -> DataType:
        return DataType(text)

    def conf(self) -> RuntimeConfig:
        return self._conf

    def sessionState(self) -> Record:
        return Record(conf=self._conf)

    def catalog(self) -> Catalog:
        return Catalog(self)

    def udf(self) -> Registration:
        return Registration(self, "register_function")

    def udtf(self) -> Registration:
        return Registration(self, "register_table_function")

    def tvf(self) -> TableValuedFunction:
        return TableValuedFunction(self)

    def sqlContext(self) -> Record:
        return Record(sparkSession=self)

    def sparkContext(self) -> Context:
        return self._context

    def version(self) -> str:
        return self._context.version()

    def newSession(self) -> Session:
        return Session(self._context, {})


class Registration(Java):
    def __init__(self, session: Session, command: str) -> None:
        self._session, self._command = session, command

    def registerPython(
        self, name: str, function: UserDefinedPythonFunction | UserDefinedPythonTableFunction
    ) -> None:
        self._session.command(**{self._command: {**function.message, "function_name": name}})


class Sessions(Java):
    """The SparkSession class and its companion object."""

    def __init__(self) -> None:
        self._default: Session | None = None
        self.last_context: Context  # set before anything can ask for it
        self._thread = threading.local()

    def __call__(self, context: Context, options: dict[str, str]) -> Session:
        if not all(isinstance(value, str) for value in options.values()):
            unsupported("a setting whose value is None")
        return Session(context, options)

    @internal
    def current(self) -> Session | None:
        return self._live(getattr(self._thread, "active", None)) or self._live(self._default)

    def _live(self, session: Session | None) -> Session | None:
        return None if session is None or session._context.isStopped() else session

    def getDefaultSession(self) -> Option:
        return Option(self._live(self._default))

    def getActiveSession(self) -> Option:
        return Option(self._live(getattr(self._thread, "active", None)))

    def setDefaultSession(self, session: Session | None = None) -> None:
        self._default = session

    def setActiveSession(self, session: Session | None = None) -> None:
        self._thread.active = session

    clearDefaultSession, clearActiveSession = setDefaultSession, setActiveSession

    def applyModifiableSettings(self, session: Session, options: dict[str, str]) -> None:
        require(all(isinstance(value, str) for value in options.values()), "a setting whose value is None")
        session.conf().apply(options)
