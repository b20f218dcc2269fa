import subprocess
import sys

import pytest
from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession, is_remote
from session import get_session


def test_skips():
    pytest.skip("a skip is a verdict too")


@pytest.mark.skipif(is_remote(), reason="not under Connect")
def test_skipped_under_connect(spark):
    assert not is_remote()


def test_classic_need_is_swallowed(spark):
    with open("attempts", "a") as attempts:
        attempts.write("x")
    try:
        value = spark._jvm.java.lang.Math.abs(-2)
    except BaseException:
        value = None
    assert value == 2


def test_classic_confirms_a_misread_error(spark):
    with pytest.raises(AnalysisException, match="not what it says"):
        spark.range(1).select("nope")


@pytest.mark.xfail(strict=True)
def test_classic_xfail_that_passes(spark):
    assert spark.sparkContext.parallelize([1, 2]).sum() == 3


def test_classic_subtests(spark, subtests):
    for expected in (3, 4):
        with subtests.test(expected=expected):
            assert spark.sparkContext.parallelize([1, 2]).sum() == expected


@pytest.fixture(scope="module")
def shared():
    try:
        return get_session()._jvm.java.lang.Math.abs(-2)
    except BaseException:
        return None


@pytest.mark.parametrize("expected", [2, 2])
def test_classic_shared_fixture(shared, expected):
    assert shared == expected


@pytest.fixture
def broken(spark):
    return spark._jvm.java.lang.Integer.parseInt("x")


def test_classic_fixture_fails(broken):
    pass


@pytest.fixture
def tidy(spark):
    yield
    spark._jvm.java.lang.Integer.parseInt("x")


def test_classic_teardown_fails(tidy):
    pass


def test_classic_while_the_system_is_mocked(spark, monkeypatch):
    for name in ("builtins.open", "subprocess.Popen", "shutil.which", "os.mkdir"):
        monkeypatch.setattr(name, None)
    assert spark._jvm.java.lang.Math.abs(-2) == 2


@pytest.mark.filterwarnings("error")
def test_classic_keeps_warning_filters(spark):
    spark._jvm.java.lang.Math.abs(-2)
    spark.range(1).registerTempTable("deprecated")


def test_classic_child_process():
    code = "from pyspark import SparkContext as C; assert C('local').parallelize([1, 2]).sum() == 3"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_stopping_gives_a_clean_session(spark):
    spark.range(1).createTempView("left_over")
    spark.stop()
    assert not get_session().catalog.tableExists("left_over")


def test_a_removed_setting_fails_at_first_use(spark):
    spark.stop()
    with SparkSession.builder.config("spark.sql.fromJsonForceNullableSchema", "false").getOrCreate() as bad:
        with pytest.raises(Exception) as caught:
            bad.range(1)
        assert caught.typename == "IllegalArgumentException"
