"""The few places where PySpark reaches the JVM by socket or file, or is slow for its sake.

If a release moves one of them, PySpark's own code runs, meets a Java call that has no stand-in,
and sends the test to classic.
"""

from __future__ import annotations

import builtins
import functools
import sys
from importlib import import_module
from types import FunctionType, SimpleNamespace
from typing import Any

from pyspark import RDD, SparkContext, accumulators, traceback_utils
from pyspark.errors import utils as origins
from pyspark.sql import SparkSession, functions
from pyspark.sql.pandas.conversion import PandasConversionMixin

from sparkproof.jvm import rdd
from sparkproof.jvm.objects import guarded
from sparkproof.jvm.results import Answer


def apply() -> None:
    frames: Any = import_module("pyspark.sql.classic.dataframe")
    _replace(frames, "_load_from_socket", lambda answer, serializer: _read(answer))
    _replace(frames, "_local_iterator_from_socket", lambda answer, serializer: iter(_read(answer)))
    _replace(frames.DataFrame, "rdd", functools.cached_property(_rdd_of))
    frames.DataFrame.rdd.__set_name__(frames.DataFrame, "rdd")
    _replace(frames.DataFrame, "toJSON", _with_local_rdd(frames.DataFrame.toJSON))
    _replace(PandasConversionMixin, "_collect_as_arrow", _collect_as_arrow)
    _replace(SparkContext, "parallelize", lambda self, c, numSlices=None: rdd.parallelize(self, c, numSlices))
    _replace(SparkContext, "emptyRDD", lambda self: rdd.LocalRDD(self, list, None))
    no_server = SimpleNamespace(server_address=("", 0), shutdown=lambda: None)
    _replace(accumulators, "_start_update_server", lambda *arguments: no_server)

    # Both walk the stack to tell the JVM where a call came from. Our plans say that already.
    _replace(origins, "is_debugging_enabled", lambda: False)
    _replace(traceback_utils.SCCallSiteSync, "__init__", _no_call_site)
    _replace(SparkSession, "createDataFrame", _importing_lightly(SparkSession.createDataFrame))
    # Users have imported lit by now, so the function inside its decorator is what can be replaced.
    for cell in getattr(functions.lit, "__closure__", None) or ():
        cell.cell_contents = _importing_lightly(cell.cell_contents)


def _replace(owner: object, name: str, value: object) -> None:
    if hasattr(owner, name):
        setattr(owner, name, value)


def _no_call_site(self: Any, context: Any) -> None:
    self._context, self._call_site = context, ""


class _Stream(list[Any]):
    """Releases differ on whether the socket's stream is a context manager."""

    def __enter__(self) -> list[Any]:
        return self

    def __exit__(self, *error: object) -> None:
        pass


_read = guarded(lambda answer: _Stream(answer.rows()), "collect")


def _rdd_of(frame: Any) -> rdd.LocalRDD:
    return rdd.LocalRDD(frame._sc, lambda: _rows_of(frame._jdf), frame._jdf.partitions)


def _rows_of(frame: Any) -> list[Any]:
    return Answer.or_classic(frame, "an RDD").rows()


def _with_local_rdd(to_json: Any) -> Any:
    @functools.wraps(to_json)
    def wrapper(frame: Any, use_unicode: bool = True) -> Any:
        result = to_json(frame, use_unicode)
        if not isinstance(result, RDD):
            return result
        lines: Any = result._jrdd
        form = str if use_unicode else str.encode
        return rdd.LocalRDD(frame._sc, lambda: [form(row[0]) for row in _rows_of(lines)], None)

    return wrapper


def _collect_as_arrow(
    frame: Any, split_batches: bool = False, empty_list_if_zero_records: bool = True, **options: bool
) -> list[Any]:
    batches = frame._jdf.collectToPython().batches
    return [batch for batch in batches if batch.num_rows] or (
        [] if empty_list_if_zero_records else batches[:1]
    )


def _import_lightly(name: str, *arguments: Any) -> Any:
    """Spares the import of pandas, which takes longer than a hundred tests.

    createDataFrame wants it to ask whether its data is a pandas frame, which it cannot be yet.
    lit wants to know if there is NumPy, from a module that imports pandas.
    """
    if name not in sys.modules:
        if name == "pandas":
            raise ImportError(name)
        if name == "pyspark.testing.utils" and arguments[2] == ("have_numpy",):
            return SimpleNamespace(have_numpy="numpy" in sys.modules)
    return builtins.__import__(name, *arguments)


def _importing_lightly(function: Any) -> Any:
    """Returns a copy of one of PySpark's functions whose import statements are _import_lightly."""
    if not isinstance(function, FunctionType) or not function.__globals__["__name__"].startswith("pyspark."):
        return function  # the user has mocked or wrapped it
    scope = {**function.__globals__, "__builtins__": {**vars(builtins), "__import__": _import_lightly}}
    copy = FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return functools.update_wrapper(copy, function)
