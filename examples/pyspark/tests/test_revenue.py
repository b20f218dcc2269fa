from datetime import date
from decimal import Decimal

import pytest
from revenue import current_orders, daily_revenue, run

MONDAY, TUESDAY = date(2025, 3, 3), date(2025, 3, 4)


@pytest.fixture
def versions(spark):
    return spark.createDataFrame(
        [
            (1, 1, "ada", MONDAY, "placed", Decimal("20.00")),
            (1, 2, "ada", MONDAY, "paid", Decimal("18.50")),
            (2, 1, "bo", MONDAY, "paid", Decimal("5.25")),
            (3, 1, "ada", TUESDAY, "placed", Decimal("99.00")),
            (3, 2, "ada", TUESDAY, "cancelled", Decimal("99.00")),
            (4, 1, "guest", TUESDAY, "paid", Decimal("7.00")),
        ],
        "order_id int, version int, customer_id string, day date, status string, amount decimal(10,2)",
    )


@pytest.fixture
def customers(spark):
    return spark.createDataFrame([("ada", "NO"), ("bo", "NO")], ["customer_id", "country"])


def test_the_last_version_wins(versions):
    assert current_orders(versions).filter("order_id = 1").first().amount == Decimal("18.50")


def test_a_cancelled_order_does_not_fall_back_to_an_earlier_version(versions):
    assert sorted(row.order_id for row in current_orders(versions).collect()) == [1, 2, 4]


def test_revenue_counts_unknown_customers(versions, customers):
    revenue = daily_revenue(current_orders(versions), customers).orderBy("day")
    assert [tuple(row) for row in revenue.collect()] == [
        ("NO", MONDAY, Decimal("23.75"), 2),
        ("unknown", TUESDAY, Decimal("7.00"), 1),
    ]


def test_running_twice_does_not_double_the_output(spark, versions, customers, tmp_path):
    orders, people, output = (str(tmp_path / name) for name in ("orders", "customers", "revenue"))
    versions.write.parquet(orders)
    customers.write.parquet(people)
    run(spark, orders, people, output)
    run(spark, orders, people, output)
    assert spark.read.parquet(output).count() == 2
