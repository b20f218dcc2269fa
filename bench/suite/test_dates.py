from datetime import date

import pytest
import shop
from pyspark.sql import functions as F


@pytest.mark.parametrize(
    ("issued", "due"), [(date(2024, 1, 31), date(2024, 2, 29)), (date(2023, 12, 1), date(2024, 1, 31))]
)
def test_due_date(spark, issued, due):
    assert shop.with_due_date(spark.createDataFrame([(issued,)], ["issued"])).first().due == due


@pytest.mark.parametrize(
    ("due", "age"), [(date(2024, 3, 31), "current"), (date(2024, 3, 1), "1-30"), (date(2024, 2, 29), "31+")]
)
def test_age_bucket(spark, due, age):
    invoices = spark.createDataFrame([(due,)], ["due"])
    assert shop.with_age_bucket(invoices, date(2024, 3, 31)).first().age == age


@pytest.mark.parametrize(("zone", "day"), [("America/New_York", 9), ("Asia/Tokyo", 10)])
def test_local_day(spark, zone, day):
    events = spark.createDataFrame([("2024-03-10 03:30:00",)], ["at"])
    assert shop.with_local_day(events, zone).first().day == date(2024, 3, day)


def test_fiscal_quarter(spark, rows):
    sales = spark.createDataFrame([(date(2024, 3, 31),), (date(2024, 4, 1),)], ["day"])
    assert rows(shop.with_fiscal_quarter(sales).select("quarter")) == [("2023-Q4",), ("2024-Q1",)]


def test_european_dates_are_parsed(spark, rows):
    raw = spark.createDataFrame([("01/02/2024",), (None,)], ["text"])
    assert rows(raw.select(F.to_date("text", "dd/MM/yyyy"))) == [(date(2024, 2, 1),), (None,)]


def test_monthly_counts(spark, rows):
    sales = spark.createDataFrame([(date(2024, 1, 5),), (date(2024, 1, 31),), (date(2024, 2, 1),)], ["day"])
    months = sales.groupBy(F.date_format("day", "yyyy-MM").alias("month")).count()
    assert rows(months) == [("2024-01", 2), ("2024-02", 1)]


def test_weekends(spark, rows):
    days = spark.createDataFrame([(date(2024, 6, day),) for day in range(1, 8)], ["day"])
    assert rows(days.filter(F.dayofweek("day").isin(1, 7))) == [(date(2024, 6, 1),), (date(2024, 6, 2),)]


def test_delivery_minutes(spark):
    trips = spark.createDataFrame([("2024-01-01 23:30:00", "2024-01-02 01:00:00")], ["left", "arrived"])
    assert trips.select((F.unix_timestamp("arrived") - F.unix_timestamp("left")) / 60).first()[0] == 90


def test_nights_of_a_stay(spark, rows):
    stays = spark.createDataFrame([(date(2024, 2, 28), date(2024, 3, 1))], ["arrival", "departure"])
    nights = stays.select(F.explode(F.sequence("arrival", F.date_sub("departure", 1))))
    assert rows(nights) == [(date(2024, 2, 28),), (date(2024, 2, 29),)]


def test_tenure(spark):
    members = spark.createDataFrame([(date(2022, 11, 15), date(2024, 2, 14))], ["joined", "today"])
    assert members.select(F.floor(F.months_between("today", "joined"))).first()[0] == 14
