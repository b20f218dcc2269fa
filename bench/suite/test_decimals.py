from decimal import Decimal

import pytest
import shop
from pyspark.errors import ArithmeticException
from pyspark.sql import functions as F


@pytest.fixture
def payments(spark):
    data = [(1, "USD", Decimal("10.00")), (2, "SEK", Decimal("99.99")), (3, "USD", Decimal("0.10"))]
    return spark.createDataFrame(data, "id int, currency string, amount decimal(10,2)")


@pytest.mark.parametrize(
    ("price", "quantity", "gross"), [("19.99", 3, "74.96"), ("0.02", 1, "0.03"), ("5.00", -1, "-6.25")]
)
def test_tax(spark, price, quantity, gross):
    lines = spark.createDataFrame([(Decimal(price), quantity)], "price decimal(8,2), quantity int")
    assert shop.with_tax(lines, Decimal("0.25")).first().gross == Decimal(gross)


def test_conversion(spark, payments, rows):
    data = [("USD", Decimal("1.0850")), ("SEK", Decimal("11.2000"))]
    rates = spark.createDataFrame(data, "currency string, rate decimal(8,4)")
    expected = [(1, Decimal("9.22")), (2, Decimal("8.93")), (3, Decimal("0.09"))]
    assert rows(shop.in_euros(payments, rates)) == expected


@pytest.mark.parametrize(
    ("text", "amount"), [("$1,234.50", Decimal("1234.50")), ("0.005", Decimal("0.01")), ("n/a", None)]
)
def test_parsed_amounts(spark, text, amount):
    assert shop.parsed_amounts(spark.createDataFrame([(text,)], ["text"])).first().amount == amount


def test_totals_are_exact(payments, rows):
    assert rows(payments.groupBy("currency").sum("amount")) == [
        ("SEK", Decimal("99.99")),
        ("USD", Decimal("10.10")),
    ]


def test_total_gets_more_digits(payments):
    assert payments.agg(F.sum("amount").alias("total")).dtypes == [("total", "decimal(20,2)")]


def test_average(payments):
    assert payments.agg(F.avg("amount")).first()[0] == Decimal("36.696667")


def test_bankers_rounding(spark, rows):
    amounts = spark.createDataFrame([(Decimal("0.125"),), (Decimal("0.135"),)], "amount decimal(5,3)")
    assert rows(amounts.select(F.bround("amount", 2))) == [(Decimal("0.12"),), (Decimal("0.14"),)]


def test_fee_has_a_floor(payments, rows):
    fee = F.greatest(F.round(F.col("amount") * Decimal("0.03"), 2), F.lit(Decimal("0.25")))
    assert rows(payments.select("id", fee)) == [
        (1, Decimal("0.30")),
        (2, Decimal("3.00")),
        (3, Decimal("0.25")),
    ]


def test_cents(payments, rows):
    assert rows(payments.select((F.col("amount") * 100).cast("long"))) == [(10,), (1000,), (9999,)]


def test_splitting_between_nobody_fails(payments):
    with pytest.raises(ArithmeticException, match="DIVIDE_BY_ZERO"):
        payments.select(F.col("amount") / (F.col("id") - 1)).collect()
