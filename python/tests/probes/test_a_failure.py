"""This runs first: once a test has run on classic, later failures may depend on it."""


def test_ordinary_failure(spark):
    assert spark.range(3).count() == 4


def test_leaves_a_view(spark):
    spark.range(3).createOrReplaceTempView("left")


def test_classic_depends_on_an_earlier_test(spark):
    assert spark.table("left").rdd.map(lambda row: row.id).sum() == 3
