"""Earlier tests make later ones fail. A rerun on classic must not hide that."""

import pytest
from session import get_session


@pytest.fixture(scope="module")
def kept():
    return get_session()


def test_changes_a_setting(kept):
    kept.conf.set("spark.sql.shuffle.partitions", 7)


def test_classic_sees_the_setting(kept):
    assert kept._jvm.java.lang.Integer.parseInt(kept.conf.get("spark.sql.shuffle.partitions")) == 2


def test_stops_the_session(kept):
    get_session().stop()


def test_classic_finds_it_stopped(kept):
    assert kept.createDataFrame([(1,)], "n int").count() == 1
