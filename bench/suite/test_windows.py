import pytest
import shop
from pyspark.sql import Window
from pyspark.sql import functions as F


@pytest.fixture
def events(spark):
    data = [("a", 1, 10), ("a", 2, None), ("a", 6, 30), ("a", 7, 30), ("b", 1, None), ("b", 9, 5)]
    return spark.createDataFrame(data, "user string, step int, value int")


def in_order(frame, column):
    return [row[column] for row in frame.orderBy("user", "step").collect()]


def test_latest(events, rows):
    assert rows(shop.latest(events)) == [("a", 7, 30), ("b", 9, 5)]


def test_latest_keeps_the_schema(events):
    assert shop.latest(events).schema == events.schema


@pytest.mark.parametrize(("n", "steps"), [(1, [6, 7, 9]), (2, [1, 6, 7, 1, 9])])
def test_top_keeps_ties(events, n, steps):
    assert in_order(shop.top(events, n), "step") == steps


@pytest.mark.parametrize(
    ("steps", "totals"), [(2, [10, 10, 30, 60, None, 5]), (4, [10, 10, 40, 70, None, 5])]
)
def test_moving_sum(events, steps, totals):
    assert in_order(shop.with_moving_sum(events, steps), "total") == totals


@pytest.mark.parametrize(("gap", "sessions"), [(1, [1, 1, 2, 2, 1, 2]), (4, [1, 1, 1, 1, 1, 2])])
def test_sessions(events, gap, sessions):
    assert in_order(shop.with_session(events, gap), "session") == sessions


def test_fill_forward(events):
    assert in_order(shop.filled_forward(events), "value") == [10, 10, 30, 30, None, 5]


def test_next_step(events):
    following = F.lead("step", default=-1).over(Window.partitionBy("user").orderBy("step"))
    assert in_order(events.withColumn("next", following), "next") == [2, 6, 7, -1, 9, -1]


def test_share_of_user(events):
    share = F.round(F.col("value") / F.sum("value").over(Window.partitionBy("user")), 2)
    assert in_order(events.withColumn("share", share), "share") == [0.14, None, 0.43, 0.43, None, 1.0]


def test_events_in_the_last_five_steps(events):
    recent = F.count("*").over(Window.partitionBy("user").orderBy("step").rangeBetween(-5, 0))
    assert in_order(events.withColumn("recent", recent), "recent") == [1, 2, 3, 3, 1, 1]


def test_halves(events):
    half = F.ntile(2).over(Window.partitionBy("user").orderBy("step"))
    assert in_order(events.withColumn("half", half), "half") == [1, 1, 2, 2, 1, 2]


def test_rank_leaves_gaps(events):
    rank = F.rank().over(Window.partitionBy("user").orderBy(F.desc("value")))
    assert in_order(events.withColumn("rank", rank), "rank") == [3, 4, 1, 1, 2, 1]
