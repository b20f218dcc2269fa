"""Spark's errors as Java exceptions, which PySpark's own code then turns into Python's."""

from __future__ import annotations

import json
import re
import threading
from typing import Any

from py4j.protocol import Py4JJavaError, escape_new_line
from pyspark.errors.exceptions import captured

from sparkproof import evidence
from sparkproof.client import SparkError
from sparkproof.jvm import objects
from sparkproof.jvm.objects import Java, Record, require, unsupported

_PYTHON_EXCEPTION = "org.apache.spark.api.python.PythonException"
# Classic has other rules in these cases. It knows a column by its identity, for one, where
# Connect looks for the frame that it came from.
_CONNECT_ONLY = re.compile(
    "CANNOT_RESOLVE_DATAFRAME_COLUMN|AMBIGUOUS_COLUMN_REFERENCE|CONNECT|INVALID_HANDLE|INTERNAL_ERROR"
)

_state = threading.local()


def _converting() -> bool:
    return getattr(_state, "converting", False)


def _text_is_read() -> None:
    if not _converting():
        evidence.doubt("it read the text of an error, which classic words differently")


class _Parameters(dict[str, str]):
    message = ""


class FailingInput(Exception):
    """Shows what a Python function was given, as the cause of its PythonException."""


class Throwable(Java):
    _target_id = "o0"

    def __init__(self, error: SparkError) -> None:
        self._classes: list[str] = json.loads(error.facts["classes"])
        self._condition = error.facts.get("errorClass")
        self._state = error.facts.get("sqlState")
        self._parameters = json.loads(error.facts.get("messageParameters") or "{}")
        self._message = error.message
        self._gateway_client = self
        if error.details is not None and error.details.HasField("root_error_idx"):
            root = error.details.errors[error.details.root_error_idx]
            self._message = root.message
            self._parameters = dict(root.spark_throwable.message_parameters)
        # A test must not find the input in the error's text, where classic does not have it.
        self._input = self._parameters.pop("input", "") if _PYTHON_EXCEPTION in self._classes else ""
        self._message = self._message.replace(self._input, "")

    def getMessage(self) -> str:
        _text_is_read()
        return self._message

    def toString(self) -> str:
        return f"{self._classes[0]}: {self.getMessage()}"

    def getCause(self) -> None:
        require(_converting(), "Throwable.getCause")

    def getCondition(self) -> str | None:
        return self._condition

    getErrorClass = getCondition

    def getSqlState(self) -> str | None:
        return self._state

    def getMessageParameters(self) -> dict[str, str]:
        parameters = _Parameters(self._parameters)
        parameters.message = self.getMessage()
        return parameters

    def getQueryContext(self) -> list[object]:
        require(_converting(), "the query context of an error")  # then it is only logged
        return []

    def getClass(self) -> Record:
        return Record(getName=self._classes[0], getSimpleName=self._classes[0].rpartition(".")[2])

    def send_command(self, command: str) -> str:
        """Answers Py4JJavaError.__str__, in py4j's wire format."""
        return "ys" + str(escape_new_line(self.toString()))


class PythonErrorUtils(Java):
    """Since 4.1, PySpark calls a Throwable's getters through this."""

    def __getattr__(self, name: str) -> Any:
        return (lambda error: getattr(error, name)()) if name.startswith("get") else super().__getattr__(name)


class SparkThrowableHelper(Java):
    def getMessage(self, condition: str, parameters: _Parameters) -> str:
        """Returns the message without the query context or plan that follows it."""
        bare = re.match(r".*?SQLSTATE: \w{5}", parameters.message, re.DOTALL)
        return bare[0] if bare else parameters.message


class TypeUtil(Java):
    def isInstanceOf(self, name: str, error: Throwable) -> bool:
        if name == "org.apache.spark.SparkThrowable":  # an interface, so not among the classes
            return error._condition is not None
        return name in error._classes


class SQLConf(Java):
    """What str() of a captured exception consults."""

    def get(self) -> SQLConf:
        return self

    def pysparkJVMStacktraceEnabled(self) -> bool:
        _text_is_read()
        return False


def illegal_argument(message: str) -> SparkError:
    return SparkError(message, {"classes": '["java.lang.IllegalArgumentException"]'})


def _translate(error: SparkError) -> BaseException:
    throwable = Throwable(error)
    condition = throwable._condition or ""
    if _CONNECT_ONLY.match(condition) or any(".connect." in name for name in throwable._classes):
        unsupported(f"a plan that Spark Connect rejects with {condition or error.message}")
    _state.converting = True
    try:
        raised: Any = captured.convert_exception(throwable)
        if _PYTHON_EXCEPTION in throwable._classes:
            evidence.doubt("a Python worker failed, and classic starts its workers differently")
            if not isinstance(raised, captured.PythonException):  # before 4.2, it looks for a cause
                raised = captured.PythonException(throwable._message, "")
            raised.__cause__ = FailingInput(throwable._input) if throwable._input else None
        elif isinstance(raised, captured.UnknownException):
            raised = Py4JJavaError("An error occurred while calling Spark.\n", throwable)
    finally:
        _state.converting = False
    raised.raised_by_spark = True
    return raised  # type: ignore[no-any-return]


objects.translate = _translate
