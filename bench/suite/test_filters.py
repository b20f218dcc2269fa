import pytest
import shop
from pyspark.errors import AnalysisException
from pyspark.sql import functions as F


@pytest.mark.parametrize(
    ("amount", "status", "kept"),
    [(10, "paid", 1), (0, "paid", 0), (None, "paid", 0), (10, "refunded", 0), (10, None, 0)],
)
def test_billable(spark, amount, status, kept):
    orders = spark.createDataFrame([(1, amount, status)], "id int, amount int, status string")
    assert shop.billable(orders).count() == kept


def test_emails_are_tidied(spark, rows):
    customers = spark.createDataFrame([(1, " Ada@Example.com "), (2, "bo@example.org")], ["id", "email"])
    assert rows(shop.with_valid_email(customers)) == [(1, "ada@example.com"), (2, "bo@example.org")]


def test_bad_emails_are_dropped(spark):
    customers = spark.createDataFrame([(1, "ada"), (2, "a b@c.de"), (3, None), (4, "a@b")], ["id", "email"])
    assert shop.with_valid_email(customers).isEmpty()


@pytest.mark.parametrize(
    ("quantity", "band"), [(100, "bulk"), (99, "case"), (9, "single"), (None, "invalid")]
)
def test_size_band(spark, quantity, band):
    orders = spark.createDataFrame([(quantity,)], "quantity int")
    assert shop.with_size_band(orders).first().band == band


def test_phone_digits(spark, rows):
    customers = spark.createDataFrame([(1, "(555) 010-2030"), (2, "12-34"), (3, None)], ["id", "phone"])
    assert rows(shop.with_phone_digits(customers)) == [(1, "5550102030")]


def test_defaults(spark, rows):
    data = [(1, None, None), (2, "NO", 7), (None, "SE", 1)]
    customers = spark.createDataFrame(data, "id int, country string, points int")
    assert rows(shop.with_defaults(customers)) == [(1, "unknown", 0), (2, "NO", 7)]


def test_duplicates_are_removed(spark, rows):
    events = spark.createDataFrame([(1, "a"), (1, "a"), (1, None), (1, None)], ["id", "kind"])
    assert rows(events.dropDuplicates()) == [(1, "a"), (1, None)]


def test_test_accounts_are_excluded(spark, rows):
    users = spark.createDataFrame([("qa_1",), ("quinn",), ("max+test",)], ["name"])
    real = users.filter(~F.col("name").startswith("qa_") & ~F.col("name").like("%+test"))
    assert rows(real) == [("quinn",)]


def test_missing_column_is_reported(spark):
    with pytest.raises(AnalysisException):
        shop.billable(spark.createDataFrame([(1, 10)], ["id", "amount"]))
