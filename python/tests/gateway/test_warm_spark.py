"""The life of the JVM that sparkproof keeps."""

import os
import signal
import subprocess
import time
from pathlib import Path

import grpc
import pytest
from pyspark.errors import PySparkException
from pyspark.sql.connect import proto


def wait_for(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.1)
    raise AssertionError("it never happened")


def test_it_stays_warm_and_is_wiped_even_after_a_kill(product, tmp_path):
    product.run("spark", "start")
    [jvm] = product.jvms()
    with product.serve() as killed:
        spark = killed.stock()
        spark.range(1).write.saveAsTable("left_behind", format="orc")
        warehouse = Path(spark.conf.get("spark.sql.warehouse.dir").removeprefix("file:"))
        assert (warehouse / "left_behind").is_dir()
        assert [j["state"] for j in product.jvms()] == ["in use"]
        spark.client.close()
        killed.process.kill()
    with product.serve() as endpoint:
        spark = endpoint.stock(**{"spark.sql.warehouse.dir": str(tmp_path)})
        assert spark.sql("SHOW TABLE EXTENDED LIKE '*'").collect() == []
        spark.stop()
    assert not warehouse.exists()
    assert [(j["pid"], j["state"]) for j in product.jvms()] == [(jvm["pid"], "idle")]


def test_it_is_closed_to_strangers(product):
    product.run("spark", "start")
    [jvm] = product.jvms()
    folder = Path(jvm["log"]).parent
    assert folder.parent.stat().st_mode & 0o077 == 0
    address = "127.0.0.1:" + (folder / "port").read_text()
    with grpc.insecure_channel(address) as channel, pytest.raises(grpc.RpcError) as refused:
        proto.SparkConnectServiceStub(channel).Config(proto.ConfigRequest())
    assert refused.value.code() == grpc.StatusCode.UNAUTHENTICATED


def test_a_killed_jvm_ends_one_request_and_is_replaced(product):
    with product.serve() as endpoint:
        spark = endpoint.stock()
        spark.range(2).createOrReplaceTempView("kept")
        spark.sql("CREATE DATABASE lost COMMENT 'made on Spark'")
        [jvm] = product.jvms()
        os.kill(jvm["pid"], signal.SIGKILL)
        with pytest.raises(PySparkException, match="SPARKPROOF_FAULT: Spark went away"):
            spark.sql("SHOW DATABASES")
        assert [row.tableName for row in spark.sql("SHOW TABLES").collect()] == ["kept"]
        assert product.jvms()[0]["pid"] != jvm["pid"]
        spark.stop()


def test_ctrl_c_leaves_no_half_started_jvm(product):
    before = {jvm["pid"] for jvm in product.jvms()}
    command = [product.binary, "spark", "start", "--conf", "spark.master=local[3]"]
    with subprocess.Popen(command, env=product.env) as start:
        [pid] = wait_for(lambda: {jvm["pid"] for jvm in product.jvms()} - before)
        start.send_signal(signal.SIGINT)
    assert start.returncode == 2
    assert pid not in {jvm["pid"] for jvm in product.jvms()}


def test_a_jvm_that_cannot_start_says_why(product):
    with product.serve("--conf", "spark.driver.memory=lots") as endpoint:
        spark = endpoint.stock()
        with pytest.raises(PySparkException, match=r"SPARKPROOF_NO_SPARK.*SHOW.*-Xmxlots"):
            spark.sql("SHOW FUNCTIONS")
        spark.stop()


def test_hive_gets_a_metastore_of_its_own(product, tmp_path):
    hive = {"spark.sql.catalogImplementation": "hive", "sparkproof.cwd": str(tmp_path)}
    with product.serve() as endpoint:
        for _ in range(2):
            spark = endpoint.classic(**hive)
            spark.sql("CREATE TABLE t (a int) STORED AS TEXTFILE")
            assert spark.catalog.tableExists("t")
            spark.stop()
    assert list(tmp_path.iterdir()) == []
