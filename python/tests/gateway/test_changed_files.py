"""Frames and caches mean the files of their own moment, however late Spark hears of them."""

import shutil

import pytest
from pyspark.errors import PySparkException

JVM_ONLY = "reflect('java.lang.Math', 'abs', 1) = '1'"


@pytest.fixture
def spark(endpoint, opened, tmp_path):
    return opened(endpoint.classic(**{"sparkproof.cwd": str(tmp_path)}))


def ids(frame):
    return sorted(row.id for row in frame.collect())


def test_a_filled_cache_can_overwrite_its_own_files(endpoint, spark):
    spark.range(3).write.parquet("p")
    files = endpoint.keep(spark.read.parquet("p"))
    cached = endpoint.keep(files.where("id < 9")).cache()
    assert cached.count() == 3
    cached.where(JVM_ONLY).where("id > 0").write.mode("overwrite").parquet("p")
    assert ids(spark.read.parquet("p")) == ids(cached) == ids(files) == [1, 2]


def test_a_filled_cache_outlives_its_files(endpoint, spark, tmp_path):
    spark.range(3).write.parquet("p")
    cached = endpoint.keep(spark.read.parquet("p")).cache()
    assert cached.count() == 3
    shutil.rmtree(tmp_path / "p")
    spark.range(5, 6).write.parquet("q")
    (tmp_path / "q").rename(tmp_path / "p")
    assert ids(endpoint.keep(spark.read.parquet("p"))) == [0, 1, 2]  # Spark knows a cache by its path
    assert ids(cached.where(JVM_ONLY)) == [0, 1, 2]
    spark.range(7, 8).write.mode("append").option("path", "p").save()
    assert ids(cached) == [5, 7]


def test_a_frame_keeps_its_listing(endpoint, spark):
    def write(start, mode):
        rows = spark.range(start, start + 2).selectExpr("id", "id % 2 AS odd")
        rows.write.partitionBy("odd").csv("a b", mode=mode, header=True)

    write(0, "error")
    early = endpoint.keep(spark.read.csv("a b", header=True, inferSchema=True))
    doomed = endpoint.keep(spark.read.csv("a b", header=True))
    spark.read.csv("a b", header=True).createTempView("v")
    write(2, "append")
    assert sorted(early.where(JVM_ONLY).collect()) == [(0, 0), (1, 1)]
    assert ids(spark.table("v").where(JVM_ONLY)) == ["0", "1"]
    write(4, "overwrite")
    with pytest.raises(PySparkException, match="FILE_NOT_EXIST"):
        doomed.where(JVM_ONLY).collect()


def test_a_stock_clients_cache_outlives_its_files(endpoint, opened, tmp_path):
    spark, path = opened(endpoint.stock()), str(tmp_path / "p")
    spark.range(3).write.parquet(path)
    cached = spark.read.parquet(path).cache()
    assert cached.count() == 3
    spark.range(5, 6).write.parquet(path + "2")
    shutil.rmtree(path)
    shutil.move(path + "2", path)
    assert ids(cached.where(JVM_ONLY)) == ids(cached) == [0, 1, 2]
