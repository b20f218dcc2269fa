import pytest
from pyspark.sql import SparkSession


@pytest.fixture(scope="session")
def spark():
    session = (
        SparkSession.builder.master("local[2]")
        .appName("shop-tests")
        .config("spark.sql.shuffle.partitions", "2")
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.ui.enabled", "false")
        .getOrCreate()
    )
    yield session
    session.stop()


@pytest.fixture
def rows():
    """Collects a frame as tuples, in an order that does not depend on Spark's."""
    return lambda frame: sorted(map(tuple, frame.collect()), key=lambda row: [(v is None, v) for v in row])
