"""Delta Lake, which only real Spark has, works through hand-over."""

import os
import subprocess
from pathlib import Path

import pytest

PACKAGE = "io.delta:delta-spark_4.2_2.13:4.4.1"
JARS = Path(__file__).parents[2] / ".tools" / "ivy"
# By default Spark also looks in ~/.m2, and fails if Maven has left a pom there without its jar.
IVY_SETTINGS = """<ivysettings>
  <settings defaultResolver="central"/>
  <resolvers><ibiblio name="central" m2compatible="true"/></resolvers>
</ivysettings>"""

SUITE = f"""
from pyspark.sql import SparkSession, functions as F

def test_merge(tmp_path):
    spark = (
        SparkSession.builder.master("local[2]")
        .config("spark.jars.packages", "{PACKAGE}")
        .config("spark.jars.ivy", {str(JARS)!r})
        .config("spark.jars.ivySettings", "ivy.xml")
        .config("spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension")
        .config("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog")
        .config("spark.sql.shuffle.partitions", 2)
        .config("spark.databricks.delta.snapshotPartitions", 1)
        .getOrCreate()
    )
    path, schema = str(tmp_path / "stock"), "id int, units int"
    spark.createDataFrame([(1, 10), (2, 20), (3, 30)], schema).write.format("delta").save(path)
    spark.createDataFrame([(2, 5), (3, 0), (4, 40)], schema).createOrReplaceTempView("changes")
    counts = spark.sql(f'''
        MERGE INTO delta.`{{path}}` stock USING changes ON stock.id = changes.id
        WHEN MATCHED AND changes.units = 0 THEN DELETE
        WHEN MATCHED THEN UPDATE SET units = stock.units + changes.units
        WHEN NOT MATCHED THEN INSERT *
    ''').first()
    assert (counts.num_updated_rows, counts.num_deleted_rows, counts.num_inserted_rows) == (1, 1, 1)
    assert sorted(spark.read.format("delta").load(path).collect()) == [(1, 10), (2, 25), (4, 40)]
    assert spark.read.format("delta").option("versionAsOf", 0).load(path).agg(F.sum("units")).first()[0] == 60
"""


@pytest.mark.usefixtures("needs_java")
def test_merge_is_handed_over(run_tests, command_line, tmp_path, tmp_path_factory):
    (tmp_path / "test_stock.py").write_text(SUITE)
    (tmp_path / "ivy.xml").write_text(IVY_SETTINGS)
    home = {"SPARKPROOF_HOME": str(tmp_path_factory.mktemp("delta-home"))}
    try:
        outcome = run_tests(tmp_path, java=True, **home)
    finally:
        subprocess.run([command_line[0], "spark", "stop"], env=os.environ | home, check=True)
    assert outcome.verdicts == {"test_merge": "passed"}
    assert outcome.result["queries"]["spark"] > 0
    assert not outcome.result["classic"]
