"""Each probe records what an expression gives, or what it raises."""

import datetime as dt
import os
import threading
from decimal import Decimal
from unittest import mock

import pandas as pd
import pyspark
import pytest
from pyspark import SparkFiles, StorageLevel
from pyspark.sql import DataFrame, GroupedData, Row, SparkSession, Window, is_remote
from pyspark.sql import functions as F


def frame(spark):
    return spark.createDataFrame(
        [(1, "a", 1.5), (2, "b", None), (3, None, 3.0)], "id int, k string, x double"
    )


def view_binds_early(s, d):
    d.createOrReplaceTempView("v")
    before = s.table("v"), s.sql("select id from v")
    s.range(1).createOrReplaceTempView("v")
    return [each.count() for each in before], s.catalog.dropTempView("v")


def settings_do_not_leak_backwards(s, d):
    cast = d.select(F.col("k").cast("int"))
    s.conf.set("spark.sql.ansi.enabled", False)
    try:
        return cast.collect()
    finally:
        s.conf.unset("spark.sql.ansi.enabled")


def closure_is_pickled_at_first_use(s, d):
    offset = [1]
    column = F.udf(lambda v: v + offset[0], "int")("id")
    offset[0] = 100
    return d.select(column)


def schema_is_mutable(s, d):
    d.schema.fields[0].nullable = False
    return d.schema, d.select("*").schema


def reader_is_mockable(s, d):
    with mock.patch("pyspark.sql.DataFrameReader.parquet", return_value="mocked"):
        return s.read.parquet("nowhere")


def relative_paths_stay_where_the_jvm_began(s, d):
    folder = os.getcwd()
    os.chdir(os.pardir)
    try:
        d.write.mode("overwrite").partitionBy("k").parquet("relative")
        return os.path.isdir(os.path.join(folder, "relative")), s.read.parquet("relative").orderBy("id")
    finally:
        os.chdir(folder)


def sessions_share_only_the_catalog(s, d):
    d.createOrReplaceTempView("mine")
    d.createOrReplaceGlobalTempView("ours")
    other = s.newSession()
    return other.catalog.tableExists("mine"), other.table("global_temp.ours").count()


def active_session_in_a_thread(s, d):
    found = []
    thread = threading.Thread(target=lambda: found.extend([SparkSession.getActiveSession(), d.count()]))
    thread.start()
    thread.join()
    return found


def logging(s, d):
    log4j = s._jvm.org.apache.log4j
    log4j.LogManager.getLogger("org").setLevel(log4j.Level.OFF)
    s.sparkContext.setLogLevel("ERROR")
    return log4j.LogManager.getLogger("job").warn("hello"), os.listdir(SparkFiles.getRootDirectory())


def caching(s, d):
    levels = d.persist(StorageLevel.MEMORY_ONLY).storageLevel, d.is_cached, d.unpersist().storageLevel
    return levels, d.select(F.col("k").cast("int")).cache().is_cached


def broadcast_in_a_udf(s, d):
    names = s.sparkContext.broadcast({1: "one"})
    return names.value, d.select(F.udf(lambda v: names.value.get(v))("id"))


def added_files(s, d):
    os.makedirs("extra", exist_ok=True)
    with open("extra/added.py", "w") as module:
        module.write("VALUE = 7")
    s.sparkContext.addPyFile("extra/added.py")
    read = F.udf(lambda: f"{__import__('added').VALUE} {os.path.getsize(SparkFiles.get('added.py'))}")
    return d.select(read().alias("found"))


def table_function(s, d):
    @F.udtf(returnType="n int")
    class Repeat:
        def eval(self, n):
            yield from [(n,)] * n

    s.udtf.register("repeated", Repeat)
    return Repeat(F.lit(2)), s.sql("select * from repeated(1)")


def tables(s, d):
    s.catalog.createTable("probe", schema=d.schema)
    d.write.saveAsTable("probe", mode="append")
    try:
        d.write.insertInto("probe")
        return s.table("probe").count(), s.catalog.listColumns("probe"), s.catalog.getTable("probe").tableType
    finally:
        s.sql("drop table probe")


def later_builder(s, d):
    again = (
        SparkSession.builder.config("my.key", 1).config("spark.sql.warehouse.dir", "elsewhere").getOrCreate()
    )
    return again is s, s.conf.get("my.key"), "elsewhere" in s.conf.get("spark.sql.warehouse.dir")


def classic_accumulator(s, d):
    total = s.sparkContext.accumulator(0)
    d.select(F.udf(lambda v: total.add(v))("id")).collect()
    return total.value


def ambiguous_self_join(s, d):
    other = d.filter("id > 1")
    return d.join(other, d.id > other.id)


def right_side_of_a_self_join(s, d):
    other = d.filter("id > 1")
    return d.join(other, "id", "left").drop(other.k).orderBy("id")


def classic_self_join_that_spark_must_see(s, d):
    return right_side_of_a_self_join(s, d).select("k", F.collation("k"))


PROBES = {
    "kinds": lambda s, d: (
        isinstance(s, SparkSession),
        isinstance(d.groupBy(), GroupedData),
        type(d),
        is_remote(),
    ),
    "sessions": lambda s, d: (SparkSession._instantiatedSession is s, SparkSession.active() is s, s.version),
    "context": lambda s, d: (
        s.sparkContext.appName,
        s.sparkContext.master,
        s.sparkContext.defaultParallelism,
    ),
    "show_string": lambda s, d: (d._jdf.showString(2, 20, False), d._jdf.schema().treeString(), repr(d)),
    "no_new_columns": lambda s, d: (d.withColumns({}), d.withColumnsRenamed({}), d.drop()),
    "eager_analysis": lambda s, d: d.select("nope").columns,
    "eager_item": lambda s, d: d["nope"],
    "eager_attribute": lambda s, d: hasattr(d, "nope"),
    "eager_cast": lambda s, d: F.col("id").cast("integr"),
    "parse_error": lambda s, d: s.sql("selec 1"),
    "missing_path": lambda s, d: s.read.parquet("nowhere"),
    "missing_setting": lambda s, d: s.conf.get("no.such.key"),
    "static_setting": lambda s, d: s.conf.set("spark.sql.warehouse.dir", "x"),
    "cast_error": lambda s, d: d.select(F.col("k").cast("int")),
    "raised_error": lambda s, d: d.select(F.raise_error("no")),
    "java_error": lambda s, d: d.select(
        F.create_map(F.lit(1), "id", F.lit(1), "id"), F.to_date("k", "GGGGGG")
    ),
    "unwrapped_error": lambda s, d: s.read.schema("a int").option("mode", "FAILFAST").csv(__file__),
    "misplaced_otherwise": lambda s, d: d.id.otherwise(1),
    "unused_cast": lambda s, d: d.select(F.col("k").cast("int")).count(),
    "int_in_double": lambda s, d: s.createDataFrame([(1,)], "x double"),
    "float_in_int": lambda s, d: s.createDataFrame([(1.5,)], "x int"),
    "anything_in_string": lambda s, d: s.createDataFrame([(1,), (True,), (2.5,), ("é",)], "x string"),
    "no_rows": lambda s, d: s.createDataFrame([], "x int, y array<string>"),
    "inferred": lambda s, d: s.createDataFrame(
        [Row(b=b"x", n=Row(l=[1, None]), t=dt.datetime(2024, 1, 1, 1))]
    ),
    "dicts": lambda s, d: s.createDataFrame(
        [{"b": dt.date(1, 1, 1), "a": dt.timedelta(1), "c": Decimal("1.5")}]
    ),
    "rounded_decimal": lambda s, d: s.createDataFrame(
        [(Decimal("1.005"),), (Decimal("-1.005"),)], "x decimal(5,2)"
    ),
    "null_struct": lambda s, d: s.createDataFrame([(None,), ((1, 2),)], "s struct<a: int not null, a2: int>"),
    "twin_names": lambda s, d: s.createDataFrame([(1, 2)], ["a", "a"]).select(F.struct("*")),
    "map_order": lambda s, d: s.createDataFrame(
        [(dict.fromkeys(["pear", "fig", "apple", "kiwi", "lime", "q", "a"][:n], 1),) for n in range(8)],
        "m map<string,int>",
    ).select("m", F.map_keys("m")),
    "pandas_in": lambda s, d: s.createDataFrame(
        pd.DataFrame({"x": [1.0, float("nan")], "m": [{"a": 1}, {"a": 2}]})
    ),
    "pandas_out": lambda s, d: (
        d.toPandas().to_dict(),
        d.limit(0).toPandas().dtypes.to_dict(),
        d.toArrow().to_pydict(),
    ),
    "partitions": lambda s, d: d.select(F.monotonically_increasing_id(), F.rand(7), F.spark_partition_id()),
    "literals": lambda s, d: d.limit(1).select(
        *map(
            F.lit,
            [
                None,
                2**40,
                Decimal("0.010"),
                Decimal("1E+2"),
                dt.date(2024, 2, 29),
                dt.datetime(2024, 1, 1),
                b"x",
                [1],
            ],
        )
    ),
    "operators": lambda s, d: d.select(
        1 + d.id, 2 - d.id, 2**d.id, d.id != 2, -d.x, d.k.isin("a"), d.k[0:1], True & (d.id > 1)
    ),
    "defaults": lambda s, d: d.select(
        F.round("x"),
        F.log("x"),
        F.log(2.0, "x"),
        F.isnan("x"),
        F.trim("k", F.lit("a")),
        F.to_json(F.struct("x"), {"ignoreNullFields": False}),
    ),
    "windows": lambda s, d: d.select(
        F.lag("x").over(Window.orderBy("id")),
        F.sum("id").over(Window.orderBy(d.id.desc()).rowsBetween(-1, Window.unboundedFollowing)),
    ),
    "lambdas": lambda s, d: d.select(F.transform(F.array("id"), lambda v, i: v + i)),
    "column_text": lambda s, d: [
        repr(c) for c in (d.id, F.col("a") != 1, F.lit("it's").alias("x"), F.when(d.id > 1, 2).desc())
    ],
    "dict_of_aggregates": lambda s, d: d.groupBy().agg({"x": "mean", "k": "max", "*": "count", "id": "sum"}),
    "numeric_aggregates": lambda s, d: d.groupBy("k").sum().orderBy("k"),
    "missing_values": lambda s, d: (
        d.fillna(0),
        d.fillna({"k": 5}),
        d.dropna(thresh=3),
        d.replace(1, 9),
        d.fillna("z", []),
    ),
    "statistics": lambda s, d: (d.describe("id"), d.approxQuantile("id", [0.5], 0), d.corr("id", "x")),
    "actions": lambda s, d: (
        d.first(),
        d.tail(1),
        d.isEmpty(),
        list(d.toLocalIterator()),
        d.localCheckpoint().count(),
    ),
    "self_join_on_key": lambda s, d: (
        d.join(top := d.groupBy("k").count(), d.k == top.k).select(d.id, top["count"]).orderBy("id")
    ),
    "subquery": lambda s, d: d.filter(d.id > s.range(3).select(F.avg("id")).scalar()),
    "correlated": lambda s, d: d.filter(
        s.range(3).toDF("n").filter(F.col("n") == F.col("id").outer()).exists()
    ),
    "lateral": lambda s, d: d.lateralJoin(s.tvf.explode(F.array(F.col("id").outer(), F.lit(0)))),
    "parameters": lambda s, d: (s.sql("select :a + 1", {"a": 1}), s.sql("select max(id) from {d}", d=d)),
    "row_by_row": lambda s, d: d.rdd.flatMap(lambda row: row).filter(bool).map(str).collect(),
    "rdd_to_frame": lambda s, d: s.sparkContext.parallelize([(1, "a"), (2, "b")]).toDF(["n", "k"]),
    "json_from_rdd": lambda s, d: s.read.json(s.sparkContext.parallelize(['{"a": 1}', '{"b": [true]}'])),
    "partition_counts": lambda s, d: [
        each.rdd.getNumPartitions() for each in (d, d.repartition(3), d.coalesce(1))
    ],
    "udf_surroundings": lambda s, d: d.limit(1).select(
        F.udf(lambda: f"{os.getcwd()} {os.environ.get('PYTEST_VERSION')}")()
    ),
    "udf_error": lambda s, d: d.select(F.udf(lambda v: v / 0)("id")),
    "registered_udf": lambda s, d: (
        s.udf.register("twice", lambda v: v * 2, "int") and None,
        d.selectExpr("twice(id)"),
    ),
    "grouped_pandas": lambda s, d: d.groupBy("k").applyInPandas(lambda p: p[["id"]], "id int").orderBy("id"),
    "to_json": lambda s, d: d.toJSON().collect(),
    "classic_java_column": lambda s, d: d.id._jc.node().sql(),
    "classic_unverified": lambda s, d: s.createDataFrame([(1,)], "x double", verifySchema=False),
    "classic_wrong_overload": lambda s, d: d.limit("1"),
    "column_of_a_sibling": lambda s, d: d.select("id", "k").select(d.select("id").id),
    "classic_failing_rdd": lambda s, d: d.rdd.map(lambda row: 1 / 0).collect(),
    "classic_hadoop": lambda s, d: s._jsc.hadoopConfiguration().get("fs.defaultFS"),
}
PROBES |= {
    name: probe
    for name, probe in globals().items()
    if getattr(probe, "__module__", "") == __name__ and probe is not frame
}


def describe(value):
    if isinstance(value, DataFrame):
        return value.schema.json(), value.collect()
    return tuple(map(describe, value)) if type(value) is tuple else value


@pytest.mark.parametrize("name", PROBES)
def test_answer(spark, record_property, name):
    try:
        answer = describe(PROBES[name](spark, frame(spark)))
    except Exception as error:
        answer = type(error), isinstance(error, pyspark.errors.PySparkException) and error.getCondition()
    record_property("answer", ascii(answer))
