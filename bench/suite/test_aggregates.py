import pytest
import shop
from pyspark.sql import functions as F


@pytest.fixture
def sales(spark):
    return spark.createDataFrame(
        [
            ("north", "web", "ada", "tea", 1, 10),
            ("north", "shop", "ada", "jam", 2, 30),
            ("north", "web", "bo", "tea", 2, 20),
            ("south", "web", "ada", "tea", 3, 40),
            ("south", "web", "cy", "oil", 3, None),
        ],
        "region string, channel string, customer string, sku string, day int, amount int",
    )


def test_revenue_by_region(sales, rows):
    assert rows(shop.revenue_by(sales, "region")) == [("north", 60, 3), ("south", 40, 2)]


def test_revenue_by_two_keys(sales, rows):
    expected = [("north", "shop", 30, 1), ("north", "web", 30, 2), ("south", "web", 40, 2)]
    assert rows(shop.revenue_by(sales, "region", "channel")) == expected


def test_revenue_of_nothing(sales, rows):
    assert rows(shop.revenue_by(sales.filter("day > 9"))) == [(None, 0)]


def test_revenue_is_a_long(sales):
    assert shop.revenue_by(sales, "sku").dtypes == [
        ("sku", "string"),
        ("revenue", "bigint"),
        ("orders", "bigint"),
    ]


@pytest.mark.parametrize(("least", "names"), [(1, ["ada", "bo", "cy"]), (3, ["ada"]), (4, [])])
def test_loyal_customers(sales, least, names):
    assert sorted(row.customer for row in shop.loyal_customers(sales, least).collect()) == names


def test_baskets(sales, rows):
    assert rows(shop.baskets(sales)) == [("ada", ["jam", "tea"]), ("bo", ["tea"]), ("cy", ["oil"])]


def test_revenue_by_channel(sales, rows):
    assert rows(shop.revenue_by_channel(sales)) == [("north", 30, 30), ("south", 0, 40)]


def test_average_ignores_nulls(sales):
    stats = sales.agg(F.avg("amount"), F.min("amount"), F.max("amount"), F.count("amount")).first()
    assert tuple(stats) == (25.0, 10, 40, 4)


def test_spread(sales):
    assert sales.filter("region = 'north'").agg(F.stddev("amount")).first()[0] == pytest.approx(10)


def test_web_share(sales, rows):
    web = F.sum(F.when(F.col("channel") == "web", F.col("amount")).otherwise(0))
    shares = sales.groupBy("region").agg((web / F.sum("amount")).alias("share"))
    assert rows(shares) == [("north", 0.5), ("south", 1.0)]


def test_subtotals(sales, rows):
    assert rows(sales.rollup("region").count()) == [("north", 3), ("south", 2), (None, 5)]


def test_best_seller(sales):
    assert sales.groupBy("sku").count().orderBy(F.desc("count"), "sku").first().sku == "tea"
