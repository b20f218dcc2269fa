"""The Connect side of a case: the requests that the shim would send for it."""

import base64
import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import Any
from unittest import mock

from google.protobuf.message import Message
from pyspark.sql.connect import expressions, plan, proto
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.session import SparkSession
from pyspark.sql.conversion import LocalDataToArrowConversion

from recorder.answers import BASE_CONF, apply_conf
from recorder.cases import Case
from recorder.oracle import Oracle


class Plans:
    """Collects each case's steps: its commands, which are not run, and then its query."""

    folder = ""

    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle
        self.spark: Any = SparkSession(connection=oracle.url)
        vars(self.spark.client)["execute_command"] = self._command
        self.cases: list[tuple[Case, str, dict[str, Any]]] = []
        self.steps: list[proto.Plan] = []
        self.files: dict[str, str] = {}
        self.conf: dict[str, str] = {}
        self.schemas: dict[str, Any] = {}

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        """Makes pyspark.sql.functions build Connect columns."""
        with mock.patch.dict(os.environ, SPARK_CONNECT_MODE_ENABLED="1"):
            try:
                yield
            finally:
                self.spark.client.release_session()
                self.spark.client.close()

    def table(self, schema: Any, rows: Sequence[Any], kept: bool = True) -> Any:
        if isinstance(schema, str):
            if schema not in self.schemas:
                self.schemas[schema] = self.spark._parse_ddl(schema)
            schema = self.schemas[schema]
        data = LocalDataToArrowConversion.convert(rows, schema, False) if rows else None
        inline: Any = DataFrame(plan.LocalRelation(data, schema.json()), self.spark)
        return inline.hint("sparkproof_slices", self.oracle.spark.sparkContext.defaultParallelism)

    def show(self, frame: Any, rows: int, truncate: int, vertical: bool) -> Any:
        return DataFrame(plan.ShowString(frame._plan, rows, truncate, vertical), self.spark)

    def file(self, name: str, content: bytes) -> None:
        self.files[name] = base64.b64encode(content).decode()

    def configure(self, conf: dict[str, str]) -> None:
        apply_conf(self.spark, self.conf, BASE_CONF | conf)
        self.conf = BASE_CONF | conf

    def visit(self, case: Case) -> None:
        self.steps, self.files = [], {}
        expressions.UnresolvedNamedLambdaVariable._nextVarNameId = 0
        query = proto.Plan(root=case.build()._plan.plan(self.spark.client))
        ids: dict[int, int] = {}
        steps = [
            base64.b64encode(_normalize(step, ids).SerializeToString(deterministic=True)).decode()
            for step in [*self.steps, query]
        ]
        inputs = {"files": self.files} if self.files else {}
        self.cases.append(
            (
                case,
                case.label(),
                {"conf": {"spark.master": self.oracle.master} | case.conf, "steps": steps} | inputs,
            )
        )

    def _command(self, command: proto.Command, *_: Any) -> tuple[None, dict[str, Any], None]:
        result = proto.Relation(
            cached_remote_relation=proto.CachedRemoteRelation(relation_id=str(len(self.steps)))
        )
        self.steps.append(proto.Plan(command=command))
        return None, {"sql_command_result": result}, None


def _normalize(message: Message, ids: dict[int, int]) -> Message:
    """Numbers plan ids from zero and drops origins, so that a case's bytes depend on it alone."""
    for field, value in message.ListFields():
        if field.name == "plan_id":
            setattr(message, field.name, ids.setdefault(value, len(ids)))
        elif field.name == "origin":
            message.ClearField(field.name)
        elif field.message_type:
            children = (
                [value] if isinstance(value, Message) else value.values() if hasattr(value, "keys") else value
            )
            for child in children:
                if isinstance(child, Message):
                    _normalize(child, ids)
    return message
