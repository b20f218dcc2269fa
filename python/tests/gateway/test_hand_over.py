"""What a session sees when real Spark answers: on a JVM of ours, and on a cluster."""

import json
import threading
import time
from pathlib import Path

import pytest
from pyspark.errors import AnalysisException, NumberFormatException, PySparkException
from pyspark.sql.connect import functions as F
from pyspark.sql.types import ArrayType, LongType, StringType


@pytest.fixture(scope="module")
def cluster(product, endpoint):
    """A gateway whose cluster is another gateway, which it reaches with plain plans only."""
    with product.serve("--remote", endpoint.url) as gateway:
        yield gateway


@pytest.fixture(params=["endpoint", "cluster"])
def gateway(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def spark(gateway, opened, tmp_path):
    return opened(gateway.classic(**{"sparkproof.cwd": str(tmp_path)}))


def on_spark(frame):
    """Return the first column, in a way that only a JVM can compute."""
    forced = frame.where("reflect('java.lang.Math', 'abs', 1) = '1'")
    return [row[0] for row in forced.collect()]


def sliced(spark, rows, schema, slices):
    return spark.createDataFrame(rows, schema).hint("sparkproof_slices", slices)


def test_an_error_has_its_class_condition_and_details(spark):
    with pytest.raises(NumberFormatException) as raised:
        on_spark(spark.range(1).selectExpr("cast(reflect('java.lang.String', 'valueOf', true) as int)"))
    assert raised.value.getCondition() == "CAST_INVALID_INPUT"
    assert raised.value.getMessageParameters()["expression"] == "'true'"


def test_views_cross_in_both_directions(spark):
    spark.range(3).createOrReplaceTempView("numbers")
    spark.sql("CREATE TEMP VIEW doubled AS SELECT id * 2 AS id FROM numbers")
    assert [row.id for row in spark.table("doubled").collect()] == [0, 2, 4]
    spark.sql("CREATE OR REPLACE TEMP VIEW numbers AS SELECT 7L AS id")
    assert spark.table("numbers").first().id == 7
    assert spark.catalog.dropTempView("numbers")
    with pytest.raises(AnalysisException, match="TABLE_OR_VIEW_NOT_FOUND"):
        spark.table("numbers").collect()


def test_a_frame_keeps_its_views_and_settings(gateway, spark):
    spark.conf.set("spark.sql.ansi.enabled", "false")
    spark.createDataFrame([("1",), ("x",)], "s string").createOrReplaceTempView("v")
    table = gateway.keep(spark.table("v"))
    early = gateway.keep(table.select(table.s.cast("int")))
    spark.conf.set("spark.sql.ansi.enabled", "true")
    spark.createDataFrame([("2",)], "s string").createOrReplaceTempView("v")
    middle = gateway.keep(spark.table("v"))
    spark.sql("CREATE OR REPLACE TEMP VIEW v AS SELECT '3' AS s")
    late = gateway.keep(spark.table("v"))
    spark.sql("DROP VIEW v")
    assert (on_spark(early), on_spark(middle), on_spark(late)) == ([1, None], ["2"], ["3"])
    assert spark.sql("SET spark.sql.ansi.enabled").first().value == "true"


def test_columns_find_their_frames_in_a_self_join(gateway, spark):
    base = gateway.keep(spark.range(4))
    left = gateway.keep(base.drop("absent"))
    right = gateway.keep(base.where("id > 1").select((base.id - 2).alias("id")))
    assert sorted(on_spark(left.join(right, left.id == right.id + 1).select(left.id))) == [1, 2]


def test_a_step_that_changes_nothing_hides_no_frame(endpoint, opened):
    base = endpoint.keep(opened(endpoint.classic()).range(2))
    same = endpoint.keep(base.drop("absent"))
    assert on_spark(same.select(base.id + same.id)) == [0, 2]


def test_sql_set_and_reset_reach_the_session(spark):
    spark.sql("/* first */ SET spark.sql.ansi.enabled = false")
    assert spark.conf.get("spark.sql.ansi.enabled") == "false"
    assert spark.range(1).select(F.lit("x").cast("int")).first()[0] is None
    spark.sql("RESET spark.sql.ansi.enabled")
    assert spark.conf.get("spark.sql.ansi.enabled") == "true"


def test_a_registered_function_hides_the_built_in_from_later_frames_only(gateway, spark):
    spark.conf.set("spark.sql.functionResolution.sessionOrder", "first")
    before = gateway.keep(spark.range(1).selectExpr("abs(id - 1)"))
    spark.udf.register("abs", lambda n: 42, LongType())
    assert spark.range(1).selectExpr("abs(id - 1)").first()[0] == 42
    assert on_spark(before) == [1]


def test_sliced_data_is_partitioned_and_lazy(gateway, spark):
    frame = gateway.keep(sliced(spark, [("x",)] * 5, "s string", 2))
    assert on_spark(frame.select(F.spark_partition_id())) == [0, 0, 1, 1, 1]
    assert on_spark(frame.select(F.col("s").cast("int")).groupBy().count()) == [5]


def test_sliced_data_is_an_rdd_of_unknown_size(endpoint, opened):
    spark = opened(endpoint.classic())
    one = endpoint.keep(sliced(spark, [(1,)], "id int", 3))
    assert on_spark(one.select(F.spark_partition_id())) == [2]
    joined = one.join(sliced(spark, [(1,)], "id int", 2), "id")
    assert "SortMergeJoin" in joined._explain_string()
    assert "LocalTableScan" in spark.createDataFrame([(1,)], "id int")._explain_string()
    one.cache()
    assert "InMemoryRelation" in one.where("id > 0")._explain_string()
    one.unpersist()
    assert "InMemoryRelation" not in one.where("id > 0")._explain_string()


def test_relative_paths_are_the_clients(spark, tmp_path):
    spark.range(2).write.orc("out")
    assert (tmp_path / "out" / "_SUCCESS").exists()
    assert spark.read.orc("out").count() == 2


def test_a_view_over_lost_files_fails_only_its_readers(spark, tmp_path):
    spark.range(1).write.parquet("gone")
    spark.read.parquet("gone").createOrReplaceTempView("gone")
    (tmp_path / "gone").rename(tmp_path / "moved")
    assert on_spark(spark.range(1)) == [0]
    assert spark.sql("SHOW DATABASES").first()[0] == "default"
    with pytest.raises(PySparkException, match=r"PATH_NOT_FOUND|FAILED_READ_FILE"):
        on_spark(spark.table("gone"))


def test_chunked_data_and_compressed_plans(endpoint, opened):
    settings = {
        "spark.sql.session.localRelationCacheThreshold": "1",
        "spark.sql.session.localRelationChunkSizeRows": "100",
        "spark.connect.session.planCompression.threshold": "100",
    }
    spark = opened(endpoint.stock(**settings))
    frame = spark.createDataFrame([(i,) for i in range(450)], "id long")
    assert on_spark(frame.where(F.lit("a" * 5000) != "b")) == list(range(450))


def test_a_long_chain_of_frames(endpoint, opened):
    spark = opened(endpoint.classic())
    frame = spark.range(1)
    for _ in range(150):
        frame = endpoint.keep(frame.select((F.col("id") + 1).alias("id")))
    assert on_spark(frame) == [150]


def test_workers_have_the_clients_environment_path_and_artifacts(endpoint, opened, tmp_path):
    (tmp_path / "on_path.py").write_text("NAME = 'path'")
    (tmp_path / "sent").mkdir()
    (tmp_path / "sent" / "sent_file.py").write_text("NAME = 'artifact'\n" + "#" * 3_000_000)
    awkward = "it's $(not) `run`\n"
    spark = opened(endpoint.classic(**{"sparkproof.cwd": str(tmp_path / "sent")}))
    spark.conf.set("sparkproof.env", json.dumps(endpoint.env | {"GREETING": awkward}))
    spark.conf.set("sparkproof.path", json.dumps([str(tmp_path)]))
    spark.addArtifact(str(tmp_path / "sent" / "sent_file.py"), pyfile=True)
    (tmp_path / "sent" / "sent_file.py").unlink()

    @F.udf(ArrayType(StringType()))
    def look():
        import os

        names = [__import__(module).NAME for module in ("on_path", "sent_file")]
        token = os.environ.get("SPARK_CONNECT_AUTHENTICATE_TOKEN")
        return [*names, os.environ["GREETING"], os.getcwd(), token]

    seen = spark.range(1).select(look()).first()[0]
    assert seen == ["path", "artifact", awkward, str(tmp_path / "sent"), None]


def test_contexts_have_their_own_catalogs_and_keep_the_users_files(endpoint, opened, tmp_path):
    placed = {"sparkproof.context": "one", "spark.sql.warehouse.dir": str(tmp_path)}
    first, sibling = endpoint.classic(**placed), endpoint.classic(**placed)
    other = opened(endpoint.classic())
    first.range(2).write.saveAsTable("t")
    other.range(3).write.saveAsTable("t")
    assert (sibling.table("t").count(), other.table("t").count()) == (2, 3)
    first.stop()
    sibling.stop()
    assert (tmp_path / "t" / "_SUCCESS").exists()
    assert not opened(endpoint.classic(**placed)).catalog.tableExists("t")


def test_a_clone_has_the_state_of_both_engines(endpoint, opened):
    source = opened(endpoint.stock())
    source.conf.set("custom", "kept")
    source.range(2).createOrReplaceTempView("a")
    source.sql("CREATE TEMP VIEW b AS SELECT 5")
    clone = source.cloneSession()
    source.sql("DROP VIEW b")
    assert (clone.conf.get("custom"), on_spark(clone.table("a")), on_spark(clone.table("b"))) == (
        "kept",
        [0, 1],
        [5],
    )
    clone.client.release_session()


def test_an_interrupt_ends_a_running_query(endpoint, opened):
    spark = opened(endpoint.stock())
    errors = []

    def wait():
        spark.addTag("slow")
        try:
            spark.range(1).selectExpr("reflect('java.lang.Thread', 'sleep', 600000L)").collect()
        except PySparkException as error:
            errors.append(error.getCondition())

    thread = threading.Thread(target=wait)
    thread.start()
    while thread.is_alive():
        time.sleep(0.5)
        assert spark.interruptTag("other") == []
        spark.interruptTag("slow")
    assert errors == ["OPERATION_CANCELED"]


def test_the_engine_knows_every_built_in_name(endpoint, opened):
    known = (Path(__file__).parents[3] / "internal/engine/udf/builtins.txt").read_text().split()
    assert sorted(row[0] for row in opened(endpoint.stock()).sql("SHOW SYSTEM FUNCTIONS").collect()) == known
