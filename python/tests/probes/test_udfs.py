"""Each probe records what Python functions give, or raise. Only those named spark_* need a JVM."""

import datetime as dt
import os
import sys
import uuid
from collections.abc import Iterator
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
from pyspark import TaskContext, cloudpickle
from pyspark.errors import PySparkException, PythonException
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

cloudpickle.register_pickle_by_value(sys.modules[__name__])  # workers cannot import this module


def frame(spark):
    rows = [(1, "a", 1.5), (2, "b", None), (0, None, 3.0), (4, "a", -0.0), (None, "é", 2.0), (6, "b", 8.0)]
    return spark.createDataFrame(rows, "n int, k string, x double")


def typed(spark):
    moment = dt.datetime(2024, 3, 10, 1, 2, 3, 4)
    values = {
        "tinyint": -128,
        "bigint": -(2**63),
        "float": 0.1,
        "double": float("nan"),
        "boolean": True,
        "string": "é\0😀",
        "binary": b"\xff",
        "decimal(20,8)": Decimal("1e-7"),
        "date": dt.date(1969, 12, 31),
        "timestamp": moment,
        "timestamp_ntz": moment,
        "interval day to second": dt.timedelta(-1, 2, 3),
        "array<date>": [dt.date(2020, 1, 1), None],
        "struct<a:int,b:array<struct<t:timestamp>>>": (1, [(moment,), None]),
    }
    schema = ", ".join(f"c{i} {kind}" for i, kind in enumerate(values))
    return spark.createDataFrame([tuple(values.values()), (None,) * len(values)], schema)


def round_trip(d, make):
    return d.select([make(lambda v: v, f.dataType)(f.name) for f in d.schema])


def udf(f, kind="string"):
    return F.udf(f, kind)


def pickled(f, kind="string"):
    return F.udf(f, kind, useArrow=False)


def attempt(action):
    try:
        return describe(action())
    except PythonException as error:
        return type(error), error.getCondition(), str(error)
    except Exception as error:
        return type(error), isinstance(error, PySparkException) and error.getCondition()


def describe(value):
    if isinstance(value, DataFrame):
        return value.schema.json(), value.collect()
    return tuple(map(describe, value)) if type(value) is tuple else value


def inverse(n):
    return 12 // n


def add(*columns):
    return udf(lambda *values: sum(v or 0 for v in values), "int")(*columns)


def partition():
    return udf(lambda: TaskContext.get().partitionId(), "int")()


def batch(column):
    return F.pandas_udf(lambda s: pd.Series([f"{s.dtype} {s.tolist()}"] * len(s)), "string")(column)


def listed(s: pd.Series) -> str:
    return str(s.tolist())


def numbered(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
    for i, s in enumerate(batches):
        yield s * 0 + i


def per_group(key, rows):
    return rows.assign(k=f"{key} {rows.n.tolist()}")


def per_partition(batches):
    yield pd.DataFrame({"sizes": [str([len(rows) for rows in batches])]})


def with_setting(s, key, value, action):
    s.conf.set(key, value)
    try:
        return attempt(action)
    finally:
        s.conf.unset(key)


def wrong_types(d, make, values, kinds):
    def returning(kind):
        return make(lambda i: values[i], kind)("id").alias(kind)

    return d.sparkSession.range(0, len(values), 1, 1).select([returning(kind) for kind in kinds])


def probe_registered(s, d):
    d.createOrReplaceTempView("t")
    s.udf.register("Plus", lambda a, b=0: (a or 0) + b, "int")
    before = s.sql("select plus(n), PLUS(n, 2) from t where plus(n) > 0")
    s.udf.register("plus", lambda a: "again")
    s.udf.register("listed", F.pandas_udf(listed, "string"))
    return before, d.selectExpr("plus(n)"), s.sql("select k, listed(n) from t group by k")


def probe_side_effects_stay_in_the_worker(s, d):
    seen = []
    return d.select(udf(lambda n: seen.append(n) or len(seen), "int")("n")).collect(), seen


def probe_chance(s, d):
    fresh = udf(lambda: uuid.uuid4().hex)
    once = d.withColumn("a", fresh.asNondeterministic()()).withColumn("b", F.col("a"))
    return once.filter("a = b").count(), once.select("a").distinct().count()


def probe_files(s, d, folder):
    d.coalesce(1).select("n", add("n").alias("m")).write.parquet(folder)
    read = s.read.parquet(folder)
    return read.filter("n > 0").select(udf(inverse, "int")("n"), batch("m"))


def probe_surroundings(s, d):
    def look():
        shown = ("PYTEST_VERSION", "PYTHONHASHSEED", "OMP_NUM_THREADS", "SPARK_REMOTE", "SPARKPROOF_URL")
        return (
            f"{os.getcwd()} {hash('a')} {[os.environ.get(name) for name in shown]} {os.getcwd() in sys.path}"
        )

    return s.range(1).select(udf(look)())


def probe_sys_path_is_not_inherited(s, d, folder):
    os.mkdir(folder)
    with open(os.path.join(folder, "hidden.py"), "w"), pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return attempt(lambda: d.select(udf(lambda: __import__("hidden").__name__)()))


ODD = [1, 2**31, -(2**40), 2**70, 1.5, 1e10, True, "7", Decimal("1.255"), None]
PROBES = {
    "names": lambda s, d: d.select(
        add("n"),
        add(),
        add(d.n + 1, F.lit(2)),
        add(add("n")) * 2,
        add(d.x.cast("int")),
        udf(str)(F.upper("k")),
    ),
    "names_of_constants": lambda s, d: d.select(udf(lambda *a: str(a))(*map(F.lit, ["a", 1.5, True, None]))),
    "inputs": lambda s, d: typed(s).select([udf(repr)(c) for c in typed(s).columns]),
    "inputs_pickled": lambda s, d: typed(s).select([pickled(repr)(c) for c in typed(s).columns]),
    "inputs_pickled_plain": lambda s, d: d.select(pickled(lambda *a: repr(a))("n", "k", "x", F.lit(None))),
    "outputs": lambda s, d: round_trip(typed(s), udf),
    "outputs_pickled": lambda s, d: round_trip(typed(s), pickled),
    "outputs_pandas": lambda s, d: round_trip(typed(s).drop("c1", "c13"), F.pandas_udf),
    "maps": lambda s, d: d.select(
        udf(lambda m: {**m, "z": None}, "map<string,int>")(F.create_map(F.lit("b"), "n")).alias("m")
    ),
    "wrong_types_pickled": lambda s, d: wrong_types(
        d, pickled, ODD, ["tinyint", "int", "bigint", "float", "boolean", "string", "binary", "decimal(5,2)"]
    ),
    "wrong_nesting_pickled": lambda s, d: wrong_types(d, pickled, [[1, "a"], (2,), 3], ["array<int>", "int"]),
    "wrong_types_coerced": lambda s, d: wrong_types(d, udf, [1, 2.0, True], ["double", "string"]),
    "wrong_type_raises": lambda s, d: attempt(lambda: d.select(udf(lambda: "a", "int")()))[:2],
    "chain_skips_conversion": lambda s, d: (
        d.withColumn("a", pickled(lambda n: n, "double")(d.n + 1))
        .withColumn("b", pickled(repr)("a"))
        .withColumn("c", udf(repr)("a"))
    ),
    "mixed_kinds": lambda s, d: d.select(add(pickled(lambda n: 1, "int")("n"), add("n")), batch(add("n"))),
    "error": lambda s, d: d.select(udf(inverse, "int")("n")).filter(d.n.isNotNull()),
    "error_under_when": lambda s, d: d.dropna(subset="n").select(F.when(d.n != 0, udf(inverse, "int")("n"))),
    "error_in_a_filter": lambda s, d: d.dropna(subset="n").filter(pickled(inverse, "int")("n") > 2),
    "error_in_pandas": lambda s, d: (
        d.select(F.pandas_udf(lambda v: v.missing, "int")("n")).count()
        and attempt(lambda: d.select(F.pandas_udf(lambda v: v.missing, "int")("n")))[:2]
    ),
    "error_when_shown": lambda s, d: d.dropna(subset="n").select(udf(inverse, "int")("n")).show(),
    "crash": lambda s, d: d.select(udf(lambda: os._exit(1))()),
    "filters_go_first": lambda s, d: d.filter(udf(inverse, "int")("n") > 2).filter("n != 0"),
    "filter_of_a_result": lambda s, d: d.withColumn("i", udf(inverse, "int")("n")).filter("i > 2 and n > 0"),
    "unused": lambda s, d: d.withColumn("i", udf(inverse)("n")).drop("i"),
    "first_row_only": lambda s, d: d.select(udf(inverse, "int")("n")).first(),
    "limited_batches": lambda s, d: (d.select(batch("n")).limit(2), d.limit(4).select(batch("n"))),
    "sorted_then_limited": lambda s, d: d.orderBy(F.desc("n")).select(udf(inverse, "int")("n")).take(3),
    "values": lambda s, d: s.sql("values (1), (2), (3)").select(add("col1"), partition(), batch("col1")),
    "partitions": lambda s, d: (d.select(partition()), d.repartition(3, "k").select("n", partition())),
    "batches": lambda s, d: with_setting(
        s,
        "spark.sql.execution.arrow.maxRecordsPerBatch",
        2,
        lambda: d.select(batch("n"), F.pandas_udf(numbered, "double")("x")),
    ),
    "zone": lambda s, d: with_setting(
        s, "spark.sql.session.timeZone", "Asia/Tokyo", lambda: typed(s).select(udf(str)("c9"), batch("c9"))
    ),
    "arrow_udf": lambda s, d: d.select(F.arrow_udf(lambda a: pa.compute.negate(a), "int")("n")),
    "empty": lambda s, d: (d.filter("n > 9").select(add("n"), batch("n")), d.limit(0).select(add("n"))),
    "grouping": lambda s, d: d.groupBy(add("n") % 2).agg(F.sum(add("n")), add(F.max("n"))),
    "grouping_names": lambda s, d: d.groupBy(add(d.n)).agg(add(), F.count("k")),
    "sorting": lambda s, d: d.orderBy(add("n").desc(), "k"),
    "window": lambda s, d: d.select("n", F.sum(add("n")).over(Window.partitionBy("k")).alias("s")),
    "explode": lambda s, d: d.select("n", F.explode(udf(lambda k: [k, k], "array<string>")("k"))),
    "join_keys": lambda s, d: d.join(s.range(3), add("n") == F.col("id"), "left"),
    "join_both_sides": lambda s, d: d.join(s.range(3), add("n", "id") == 2),
    "grouped_map": lambda s, d: (
        d.groupBy("k").applyInPandas(per_group, d.schema),
        d.groupBy(d.n % 2, "k").applyInPandas(per_group, d.schema).filter("n > 1").select("k"),
        d.groupBy().applyInPandas(lambda rows: rows.head(2), d.schema),
        d.groupBy("k").applyInArrow(lambda rows: rows.slice(0, 1), d.schema),
    ),
    "grouped_map_error": lambda s, d: attempt(lambda: d.groupBy("k").applyInPandas(lambda g: g, "z int"))[:2],
    "grouped_aggregate": lambda s, d: (
        d.groupBy("k").agg(F.pandas_udf(listed, "string")("n"), F.pandas_udf(listed, "string")(add("n"))),
        d.select(F.pandas_udf(listed, "string")("x")),
        d.filter("n > 9").agg(F.pandas_udf(listed, "string")("x")),
    ),
    "map": lambda s, d: (
        d.filter("n < 3").mapInPandas(per_partition, "sizes string"),
        d.mapInPandas(lambda batches: (b[b.n > 1] for b in batches), d.schema).select("k"),
        d.mapInArrow(lambda batches: batches, d.schema),
    ),
    "spark_builtin_wins": lambda s, d: (
        s.udf.register("xpath_int", lambda *a: 0) and None,
        s.sql("select xpath_int('<a>1</a>', 'a')"),
    ),
    "spark_lambda": lambda s, d: d.select(F.transform(F.array("n"), lambda v: add(v))),
    "spark_outer_join": lambda s, d: d.join(s.range(3), add("n", "id") == 2, "left"),
    "spark_mixed_aggregates": lambda s, d: d.agg(F.pandas_udf(listed, "string")("x"), F.sum("n")),
}
PROBES |= {name[6:]: probe for name, probe in globals().items() if name.startswith("probe_")}


@pytest.mark.parametrize("name", PROBES)
def test_udf(spark, record_property, tmp_path, name):
    probe = PROBES[name]
    arguments = (spark, frame(spark), str(tmp_path / "data"))[: probe.__code__.co_argcount]
    record_property("answer", ascii(attempt(lambda: probe(*arguments))))
