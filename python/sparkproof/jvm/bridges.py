"""The static methods that Spark keeps for PySpark's use."""

from __future__ import annotations

from typing import Any

from pyspark import SparkContext

from sparkproof import evidence
from sparkproof.jvm import rows
from sparkproof.jvm.column import Column, call, lambda_variable
from sparkproof.jvm.frame import Frame, QueryExecution
from sparkproof.jvm.objects import Java
from sparkproof.jvm.rdd import JavaRDD
from sparkproof.jvm.session import Session, Sessions
from sparkproof.jvm.udf import Broadcast


class PythonUtils(Java):
    """With PythonRDD and SerDeUtil."""

    def toSeq(self, values: list[Any] | set[Any]) -> list[Any]:
        return list(values)

    toList = toArray = toSeq

    def toScalaMap(self, mapping: dict[Any, Any]) -> dict[Any, Any]:
        return dict(mapping)

    def toJavaArray(self, rdd: JavaRDD) -> JavaRDD:
        return rdd

    def setupBroadcast(self, path: str) -> Broadcast:
        return Broadcast(path)

    def isEncryptionEnabled(self, context: object) -> bool:
        return False

    def getPythonAuthSocketTimeout(self, context: object) -> int:
        return 15

    def getSparkBufferSize(self, context: object) -> int:
        return 65536

    def getBroadcastThreshold(self, context: object) -> int:
        return 2**62  # a function travels in its plan, whatever its size


class PythonSQLUtils(Java):
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions

    def _session(self) -> Session:
        """These are static in the JVM, so they work even after the context has stopped."""
        return self._sessions.last_context.parser()

    def ddlToJson(self, ddl: str) -> str:
        return str(self._session().parse_ddl(ddl))

    def jsonToDDL(self, text: str) -> str:
        return str(self._session().client.analyze("json_to_ddl", {"json_string": text}).ddl_string)

    def isTimestampNTZPreferred(self) -> bool:
        if SparkContext._active_spark_context is None:
            return False
        return bool(self._session().conf().get("spark.sql.timestampType") == "TIMESTAMP_NTZ")

    def explainString(self, query: QueryExecution, mode: str) -> str:
        evidence.doubt("it explained a plan, which classic words differently")
        return str(query.explain(mode))

    def fn(self, name: str, arguments: list[Column]) -> Column:
        return call(name, *arguments)

    def internalFn(self, name: str, arguments: list[Column]) -> Column:
        return call(name, *arguments, is_internal=True)

    def unresolvedNamedLambdaVariable(self, name: str) -> Column:
        return lambda_variable(name)

    def lambdaFunction(self, body: Column, variables: list[Column]) -> Column:
        arguments = [variable.message["unresolved_named_lambda_variable"] for variable in variables]
        return Column({"lambda_function": {"function": body.message, "arguments": arguments}}, [body])

    def namedArgumentExpression(self, key: str, value: Column) -> Column:
        return Column({"named_argument_expression": {"key": key, "value": value.message}}, [value])

    def readArrowStreamFromFile(self, path: str) -> bytes:
        with open(path, "rb") as file:
            return file.read()

    def toDataFrame(self, stream: bytes, schema: str, session: Session) -> Frame:
        """Data from pandas or Arrow is a LocalRelation on classic too, so it has no slices."""
        data = stream if stream and rows.read(stream) else None
        return Frame(session, {"local_relation": {"data": data, "schema": schema}})
