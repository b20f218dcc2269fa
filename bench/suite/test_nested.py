import pytest
import shop
from pyspark.sql import Row
from pyspark.sql import functions as F


@pytest.fixture
def orders(spark):
    return spark.createDataFrame(
        [
            (1, ("Oslo", "0150"), [("tea", 2), ("jam", 1)], {"source": "ad", "gift": "yes"}),
            (2, ("Lund", None), [], {"source": "mail"}),
            (3, None, None, None),
        ],
        "id int, address struct<city: string, zip: string>, "
        "items array<struct<sku: string, quantity: int>>, labels map<string, string>",
    )


def by_id(frame, column):
    return [row[0] for row in frame.orderBy("id").select(column).collect()]


def test_lines_keep_empty_orders(orders, rows):
    assert rows(shop.order_lines(orders)) == [(1, "jam", 1), (1, "tea", 2), (2, None, None), (3, None, None)]


def test_line_numbers(orders, rows):
    lines = orders.select(F.posexplode("items").alias("line", "item"))
    assert rows(lines.select("line", "item.sku")) == [(0, "tea"), (1, "jam")]


def test_units(orders):
    assert by_id(shop.with_units(orders), "units") == [3, 0, None]


def test_city(orders):
    assert by_id(orders, "address.city") == ["Oslo", "Lund", None]


def test_address_is_flattened(orders):
    assert orders.select("id", "address.*").columns == ["id", "city", "zip"]


def test_zip_gets_a_default(orders):
    fixed = F.col("address").withField("zip", F.coalesce("address.zip", F.lit("none")))
    assert by_id(orders, fixed) == [Row(city="Oslo", zip="0150"), Row(city="Lund", zip="none"), None]


def test_label_lookup(orders):
    assert by_id(orders, F.col("labels")["gift"]) == ["yes", None, None]


def test_labels_as_rows(orders, rows):
    assert rows(orders.select(F.explode("labels"))) == [("gift", "yes"), ("source", "ad"), ("source", "mail")]


def test_orders_with_tea(orders, rows):
    assert rows(orders.filter(F.array_contains("items.sku", "tea")).select("id")) == [(1,)]


def test_has_multiples(orders):
    assert by_id(orders, F.exists("items", lambda item: item.quantity > 1)) == [True, False, None]


@pytest.mark.parametrize(("text", "tags"), [("Red, sale,red", ["red", "sale"]), (" , ", []), (None, None)])
def test_clean_tags(spark, text, tags):
    assert shop.with_clean_tags(spark.createDataFrame([(text,)], "tags string")).first().tags == tags


def test_lines_are_nested_again(orders):
    lines = shop.order_lines(orders).dropna()
    nested = lines.groupBy("id").agg(F.sort_array(F.collect_list(F.struct("sku", "quantity"))).alias("items"))
    assert nested.first()["items"] == [Row(sku="jam", quantity=1), Row(sku="tea", quantity=2)]
