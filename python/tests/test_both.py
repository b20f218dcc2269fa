"""`--engine both`, on real Spark."""

import sys

SCRIPT = """
import pathlib
from pyspark.errors import AnalysisException, ArithmeticException
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.master("local[2]").getOrCreate()
rows = [(1, "a", {"k": -0.0}), (2, None, None), (0, "a", {"k": float("nan")})]
frame = spark.createDataFrame(rows, "id int, name string, m map<string,double>")
frame.withColumn("at", F.current_timestamp()).withColumn("r", F.rand()).collect()
frame.write.mode("append").parquet("out")
assert spark.sql("SELECT * FROM parquet.`out/`").count() == 3

for wrong in (lambda: frame.select(1 / F.col("id")).collect(), lambda: frame.select("absent")):
    try:
        wrong()
        raise SystemExit("no error")
    except (AnalysisException, ArithmeticException):
        pass

calls = pathlib.Path("calls").absolute()

@F.udf("int")
def noted(x):
    with calls.open("a") as file:
        return file.write("x")

frame.select(noted("id")).collect()
assert calls.read_text() == "xxx"
"""


def test_the_engines_agree_and_effects_happen_once(run_tests, needs_java, tmp_path):
    (tmp_path / "job.py").write_text(SCRIPT)
    done = run_tests(tmp_path, "--engine", "both", "--", sys.executable, "job.py", java=True)
    assert done.status == 0
    both = done.result["both"]
    assert both["disagreements"] == []
    assert both["queries"] == 4 and both["schemas"] >= 5
