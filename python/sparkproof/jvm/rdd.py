"""The RDD calls that work row by row, done in this process. Any other reaches `JavaRDD`."""

from __future__ import annotations

import io
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pyspark import RDD, cloudpickle
from pyspark.util import fail_on_stopiteration

from sparkproof import evidence
from sparkproof.jvm.objects import Java, require, unsupported

_STANDARD = {*getattr(sys, "stdlib_module_names", ()), "builtins", "datetime", "decimal", "json"}
_WORKER_STATE = ("pyspark.accumulators", "pyspark.core", "pyspark.taskcontext")


class JavaRDD(Java):
    def __init__(self, source: LocalRDD) -> None:
        self.source = source

    def rdd(self) -> JavaRDD:
        return self

    def map(self, decoder: BytesToString) -> JavaRDD:
        return self.source.map(bytes.decode)._jrdd  # type: ignore[no-any-return]


class BytesToString(Java):
    pass


class LocalRDD(RDD):  # type: ignore[type-arg]
    """`partitions` is None where only Spark's physical plan could say how many there are."""

    def __init__(self, context: Any, compute: Callable[[], Iterable[Any]], partitions: int | None) -> None:
        self.ctx, self._compute, self._partitions = context, compute, partitions
        self._jrdd_deserializer = context.serializer
        self.is_cached = self.is_checkpointed = self.has_resource_profile = False
        self.partitioner = None

    @property
    def _jrdd(self) -> Any:
        return JavaRDD(self)

    def _to_java_object_rdd(self) -> Any:
        return self._jrdd

    def _then(self, function: Any, apply: Callable[[Any, Iterable[Any]], Iterable[Any]]) -> Any:
        def compute() -> Iterable[Any]:
            # A copy, as a worker would get: what it does to its closure stays there.
            copy = _Isolated(io.BytesIO(cloudpickle.dumps(function))).load()
            return apply(fail_on_stopiteration(copy), self._compute())

        return LocalRDD(self.ctx, compute, self._partitions)

    def map(self, f: Any, preservesPartitioning: bool = False) -> Any:
        return self._then(f, map)

    def flatMap(self, f: Any, preservesPartitioning: bool = False) -> Any:
        return self._then(f, lambda f, rows: (value for row in rows for value in f(row)))

    def filter(self, f: Any) -> Any:
        return self._then(f, filter)

    def mapPartitions(self, f: Any, preservesPartitioning: bool = False) -> Any:
        # The reader's function only encodes each line.
        require(getattr(f, "__module__", "") == "pyspark.sql.readwriter", "work on an RDD's partitions")
        return self._then(f, lambda f, rows: f(rows))

    def collect(self) -> list[Any]:
        try:
            return list(self._compute())
        except evidence.Refusal:
            raise
        except Exception as error:
            unsupported(f"an RDD function that raises {type(error).__name__}")

    def toLocalIterator(self, prefetchPartitions: bool = False) -> Iterator[Any]:
        return iter(self.collect())

    def take(self, num: int) -> list[Any]:
        return self.collect()[: max(num, 0)]

    def count(self) -> int:
        return len(self.collect())

    def isEmpty(self) -> bool:
        return not self.collect()

    def getNumPartitions(self) -> int:
        # Spark may plan an empty result with no partitions at all.
        if self._partitions is None or self.isEmpty():
            unsupported("the number of partitions of this RDD")
        return self._partitions


class _Isolated(pickle.Unpickler):
    """Refuses a function that uses the user's modules: a worker has its own, or cannot import them."""

    def find_class(self, module: str, name: str) -> Any:
        _check_module(module)
        found = super().find_class(module, name)
        if name == "subimport":
            return lambda module: _check_module(module) or found(module)
        return found


def _check_module(module: str) -> Any:
    package = module.partition(".")[0]
    shared = package in _STANDARD or (package == "pyspark" and not module.startswith(_WORKER_STATE))
    require(shared, f"an RDD function that uses {module}")


def parallelize(context: Any, values: Iterable[Any], slices: int | None = None) -> LocalRDD:
    count = context.defaultParallelism if slices is None else int(slices)
    require(count > 0, "an RDD of no partitions")
    pickled = pickle.dumps(list(values), pickle.HIGHEST_PROTOCOL)
    return LocalRDD(context, lambda: _Isolated(io.BytesIO(pickled)).load(), count)
