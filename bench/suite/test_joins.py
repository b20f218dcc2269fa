from datetime import date

import pytest
import shop
from pyspark.sql import functions as F


@pytest.fixture
def orders(spark):
    return spark.createDataFrame([(10, 1), (11, 1), (12, 3), (13, None)], "id int, customer_id int")


@pytest.fixture
def customers(spark):
    return spark.createDataFrame([(1, "Ada"), (2, "Bo")], "customer_id int, name string")


@pytest.mark.parametrize(
    ("how", "ids"),
    [
        ("inner", [10, 11]),
        ("left", [10, 11, 12, 13]),
        ("right", [10, 11, None]),
        ("full", [10, 11, 12, 13, None]),
        ("left_semi", [10, 11]),
        ("left_anti", [12, 13]),
    ],
)
def test_which_orders_survive(orders, customers, rows, how, ids):
    assert rows(shop.with_customer(orders, customers, how).select("id")) == [(id,) for id in ids]


def test_unknown_customers_have_no_name(orders, customers):
    joined = shop.with_customer(orders, customers)
    assert joined.columns == ["customer_id", "id", "name"]
    assert joined.filter(F.col("name").isNull()).count() == 2


def test_duplicate_customers_multiply_orders(orders, customers):
    assert shop.with_customer(orders, customers.union(customers), "inner").count() == 4


def test_price_on_day(spark, rows):
    days = [(1, "a", date(2024, 1, 31)), (2, "a", date(2024, 2, 1)), (3, "b", date(2024, 2, 1))]
    periods = [("a", date(2024, 1, 1), date(2024, 2, 1), 5), ("a", date(2024, 2, 1), date(2025, 1, 1), 6)]
    orders = spark.createDataFrame(days, ["id", "sku", "day"])
    prices = spark.createDataFrame(periods, ["sku", "since", "until", "price"])
    assert rows(shop.with_price_on_day(orders, prices)) == [(1, 5), (2, 6), (3, None)]


def test_managers(spark, rows):
    staff = spark.createDataFrame(
        [(1, "Ada", None), (2, "Bo", 1), (3, "Cy", 2)], ["id", "name", "manager_id"]
    )
    assert rows(shop.with_manager(staff)) == [("Ada", None), ("Bo", "Ada"), ("Cy", "Bo")]


def test_changes(spark, rows):
    old = spark.createDataFrame([(1, "a"), (2, "b"), (3, "c")], ["id", "value"])
    new = spark.createDataFrame([(2, "b"), (3, "x"), (4, "d")], ["id", "value"])
    assert rows(shop.changes(old, new)) == [(1, "removed"), (3, "changed"), (4, "added")]


def test_every_customer_gets_every_month(spark, customers):
    assert customers.crossJoin(spark.range(1, 13).toDF("month")).count() == 24


def test_union_of_feeds_with_different_columns(spark, customers, rows):
    feed = spark.createDataFrame([("NO", 5)], "country string, customer_id int")
    merged = customers.unionByName(feed, allowMissingColumns=True)
    assert rows(merged) == [(1, "Ada", None), (2, "Bo", None), (5, None, "NO")]


def test_customers_without_orders(orders, customers, rows):
    assert rows(customers.select("customer_id").subtract(orders.select("customer_id"))) == [(2,)]
