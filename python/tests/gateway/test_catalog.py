"""One script gives the same outcomes embedded, on Spark, and when handed over on the way."""

import os

import pytest
from pyspark.errors import PySparkException

HAND_OVER = "SELECT reflect('java.lang.Math', 'abs', 1)"


def people(spark):
    return spark.createDataFrame(
        [(1, "x", "Ann"), (2, None, "Bo")], "id int not null, part string, Name string"
    )


STEPS = [
    lambda s: s.range(2).createTempView("base"),
    "CREATE TEMP VIEW doubled AS SELECT id * 2 AS id, id + 1, 'it''s' AS s FROM base;",
    "CREATE TEMPORARY VIEW doubled AS SELECT 1",
    "CREATE OR REPLACE TEMP VIEW top AS WITH d AS (SELECT * FROM doubled) SELECT a.id FROM d a, doubled b",
    lambda s: s.range(5, 6).createOrReplaceTempView("base"),
    "SELECT * FROM doubled",
    "CREATE DATABASE Shop",
    "CREATE SCHEMA shop",
    "CREATE DATABASE IF NOT EXISTS spare",
    "USE absent",
    "USE shop",
    "CREATE TABLE Sales (id BIGINT COMMENT 'it\\'s', day DATE, price DECIMAL(5,2), tags ARRAY<STRING>)"
    " USING parquet PARTITIONED BY (day)",
    "CREATE TABLE sales (id INT)",
    "SELECT * FROM sales",
    "INSERT INTO sales VALUES (1, 1.005, array('a'), DATE'2020-01-02'), (2, 3, NULL, NULL)",
    "INSERT INTO sales PARTITION (day = '2021-01-01') SELECT id, 7, NULL FROM base",
    "INSERT OVERWRITE TABLE sales PARTITION (day = '2020-01-02') VALUES (9, 9, NULL)",
    "CREATE TABLE notes USING csv OPTIONS (header true, sep ';') AS SELECT id, 'a;b' AS s, id + 1 FROM base",
    lambda s: people(s).write.partitionBy("part").saveAsTable("default.people"),
    lambda s: people(s).write.saveAsTable("default.people"),
    lambda s: people(s).write.saveAsTable("default.people", mode="append", partitionBy="part"),
    lambda s: people(s).write.saveAsTable("plain", format="json"),
    lambda s: people(s).write.saveAsTable("plain", mode="ignore"),
    lambda s: people(s).drop("part").write.saveAsTable("plain", mode="overwrite"),
    lambda s: s.sql("SELECT 7L, 8").write.insertInto("plain"),
    "SET spark.sql.sources.partitionOverwriteMode=dynamic",
    lambda s: s.sql("SELECT 3, 'Cy', 'x'").write.insertInto("default.people", overwrite=True),
    "RESET spark.sql.sources.partitionOverwriteMode",
    HAND_OVER,
    "SELECT current_database(), sales.* FROM shop.sales",
    "SELECT * FROM notes",
    "SELECT * FROM top",
    lambda s: s.table("default.people"),
    lambda s: s.table("plain"),
    lambda s: s.table("absent"),
    "SHOW DATABASES",
    "SHOW TABLES",
    "SHOW TABLES IN default LIKE 'P*|top'",
    "SHOW PARTITIONS sales",
    "SHOW PARTITIONS default.people",
    "SHOW COLUMNS IN sales",
    "DESCRIBE sales",
    "DESC TABLE doubled",
    lambda s: s.catalog.listTables(),
    lambda s: [(d.name, d.catalog, d.description, d.locationUri[:6]) for d in s.catalog.listDatabases()],
    lambda s: [s.catalog.listColumns(name) for name in ("sales", "default.people", "plain", "doubled")],
    lambda s: [s.catalog.tableExists(name) for name in ("SALES", "people", "default.people", "no.t", "top")],
    lambda s: (s.catalog.currentDatabase(), s.catalog.databaseExists("Spare")),
    "CREATE OR REPLACE TEMP VIEW base AS SELECT * FROM range(7, 9)",
    "SELECT * FROM top",
    "DROP VIEW top",
    "DROP TABLE doubled",
    "DROP VIEW IF EXISTS top",
    "DROP VIEW top",
    "INSERT INTO notes (s, `(id + 1)`, id) VALUES (1.5, 2, 3)",
    "SELECT * FROM notes",
    "TRUNCATE TABLE plain",
    "SELECT * FROM plain",
    "INSERT OVERWRITE default.people VALUES (4, 'Di', 'y')",
    "SELECT * FROM default.people",
    "DROP TABLE default.people",
    "DROP TABLE default.people",
    lambda s: s.catalog.setCurrentDatabase("default"),
    "DROP DATABASE shop",
    "DROP DATABASE shop CASCADE",
    "DROP DATABASE shop",
    "SHOW TABLES",
]


def outcome(spark, step):
    try:
        result = spark.sql(step) if isinstance(step, str) else step(spark)
        if not hasattr(result, "collect"):
            return result
        rows = result.collect()
        return result.schema.json(), rows if str(step).startswith(("SHOW", "DESC")) else sorted(rows, key=str)
    except PySparkException as error:
        return error.getCondition() or str(error)


def folders(warehouse):
    return sorted(str(path.relative_to(warehouse)) for path in warehouse.rglob("*") if path.is_dir())


def run(endpoint, warehouse, hand_over=False):
    spark = endpoint.classic(**{"spark.sql.warehouse.dir": str(warehouse)})
    outcomes = []
    for step in STEPS:
        if step is not HAND_OVER:
            outcomes.append((step, outcome(spark, step), folders(warehouse)))
        elif hand_over:
            spark.sql(step).collect()
    spark.stop()
    return outcomes


@pytest.fixture(scope="module")
def expected(product, tmp_path_factory):
    with product.serve("--engine", "spark") as gateway:
        return run(gateway, tmp_path_factory.mktemp("warehouse"))


@pytest.mark.parametrize("engine", ["embedded", "auto"])
def test_statements_do_what_spark_does(product, expected, engine, tmp_path):
    with product.serve("--engine", engine) as gateway:
        actual = run(gateway, tmp_path / "it's here", hand_over=engine == "auto")
    for ours, sparks in zip(actual, expected, strict=True):
        assert ours == sparks, f"{ours}\n{sparks}"


def test_frames_keep_their_tables(endpoint, opened):
    spark = opened(endpoint.classic())
    spark.range(2).write.saveAsTable("t")
    outlived = endpoint.keep(spark.table("t"))
    spark.range(3).write.saveAsTable("t", mode="overwrite")
    live = endpoint.keep(spark.table("t"))
    spark.sql("INSERT INTO t VALUES (7)")
    assert live.count() == 4
    assert spark.sql("SELECT max(default.t.id) FROM t").first()[0] == 7
    with pytest.raises(PySparkException, match="FILE_NOT_EXIST"):
        outlived.collect()


def test_a_temporary_warehouse_goes_with_its_last_session(product):
    with product.serve("--engine", "embedded") as gateway:
        first, sibling = (gateway.classic(**{"sparkproof.context": "one"}) for _ in range(2))
        first.range(2).write.saveAsTable("t")
        folder = first.conf.get("spark.sql.warehouse.dir").removeprefix("file:")
        assert os.stat(os.path.dirname(folder)).st_mode & 0o077 == 0
        first.stop()
        assert (sibling.table("t").count(), os.listdir(folder)) == (2, ["t"])
        sibling.stop()
        assert not os.path.exists(folder)


def test_a_siblings_view_is_resolved_before_spark_replaces_its_table(endpoint, opened):
    sibling = opened(endpoint.classic(**{"sparkproof.context": "two"}))
    sibling.range(2).write.saveAsTable("t")
    sibling.table("t").createTempView("v")
    first = opened(endpoint.classic(**{"sparkproof.context": "two"}))
    first.range(3).write.saveAsTable("t", mode="overwrite")
    assert first.table("t").count() == 3
    with pytest.raises(PySparkException, match="FILE_NOT_EXIST"):
        sibling.table("v").collect()
