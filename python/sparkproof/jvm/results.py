"""The rows that a plan gives."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pyspark

from sparkproof.client import SparkError
from sparkproof.jvm import datatypes, rows
from sparkproof.jvm.objects import unsupported
from sparkproof.messages import Node

if TYPE_CHECKING:
    from sparkproof.jvm.frame import Frame
    from sparkproof.jvm.session import Session


class Answer:
    """It is handed to PySpark in place of the address of the JVM's socket."""

    def __init__(self, session: Session, relation: Node) -> None:
        responses = session.client.execute(root=relation)
        self.batches = [
            b for r in responses if r.HasField("arrow_batch") for b in rows.read(r.arrow_batch.data)
        ]
        self._session = session
        self._text = next(datatypes.to_json(r.schema) for r in responses if r.HasField("schema"))

    @classmethod
    def or_classic(cls, frame: Frame, what: str) -> Answer:
        """For callers that classic serves bit by bit, and that might never have met an error."""
        try:
            return cls(frame.session, frame.reference)
        except SparkError:
            unsupported(f"{what} of a query that fails")

    def rows(self) -> list[Any]:
        schema = datatypes.parse(self._text)
        binary: type = bytearray
        if '"binary"' in self._text and not pyspark.__version__.startswith("4.0."):
            setting = self._session.conf().get("spark.sql.execution.pyspark.binaryAsBytes", "true")
            binary = bytes if setting.lower() == "true" else bytearray
        return [schema.fromInternal(row) for row in rows.decode(self.batches, schema, binary)]

    def value(self) -> Any:
        return self.rows()[0][0]
