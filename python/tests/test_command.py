"""`sparkproof test` where no JVM can start."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[2]
SESSION = """
import pytest
from pyspark.sql import SparkSession, functions as F
spark = SparkSession.builder.master("local[2]").getOrCreate()
"""
SCRIPT = """
import sys
from pyspark.errors import NumberFormatException
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.master("local[2]").appName("smoke").getOrCreate()
spark.sparkContext.setLogLevel("ERROR")
orders = spark.createDataFrame([(1, 10), (2, 0), (3, None), (4, 7)], "id int, amount int")
kept = orders.filter(F.col("amount") > F.lit(0))
assert [row.id for row in kept.collect()] == [1, 4]

for name, frame in {"full": kept, "empty": orders.filter("id < 0")}.items():
    frame.write.parquet(name)
    again = spark.read.parquet(name)
    assert again.schema == frame.schema and sorted(again.collect()) == frame.collect()

bad = spark.createDataFrame([("x",)], "text string").select(F.col("text").cast("int"))
try:
    bad.collect()
    sys.exit("the cast did not fail")
except NumberFormatException as error:
    assert error.getCondition() == "CAST_INVALID_INPUT"

for count in (1, 3):
    assert orders.repartition(count).rdd.getNumPartitions() == count
    assert sorted(orders.repartition(count).collect()) == orders.collect()
spark.stop()
print("done", "pandas" in sys.modules)
"""


def python(run_tests, folder, code, *flags, **variables):
    (folder / "job.py").write_text(code)
    return run_tests(folder, *flags, "--", sys.executable, "job.py", **variables)


def suite(run_tests, folder, code, *flags):
    (folder / "test_it.py").write_text(SESSION + code)
    return run_tests(folder, *flags)


def test_a_script_runs_with_no_jvm_and_no_pandas(run_tests, tmp_path):
    outcome = python(run_tests, tmp_path, SCRIPT)
    assert outcome.status == 0
    assert "done False" in outcome.output
    assert outcome.result["queries"]["embedded"] > 0
    assert outcome.result["queries"]["spark"] == 0


@pytest.mark.parametrize(("folder", "tests"), [("examples/pyspark", 4), ("bench/suite", 100)])
def test_our_own_suites_need_no_jvm(run_tests, folder, tests):
    outcome = run_tests(ROOT / folder, "-p", "no:cacheprovider")
    assert (outcome.status, outcome.result["passed"]) == (0, tests)


def test_an_ordinary_failure_needs_no_jvm(run_tests, tmp_path):
    code = """
def test_wrong(): assert spark.range(3).groupBy(F.col("id").cast("decimal(3,1)")).count().count() == 4
def test_error(): spark.range(3).select("nope")
def test_right(): assert spark.range(3).count() == 3
@pytest.mark.skip
def test_skipped(): pass
"""
    outcome = suite(run_tests, tmp_path, code, "-q", "--junit", "out/junit.xml")
    assert outcome.status == 1
    assert "sparkproof: 1 passed, 2 failed, 1 skipped" in outcome.output
    assert "may be ours" not in outcome.output
    assert (outcome.result["tests"][0]["file"], outcome.result["tests"][0]["line"]) == ("test_it.py", 6)
    assert ElementTree.parse(tmp_path / "out/junit.xml").find("testsuite").get("failures") == "2"


def test_a_swallowed_refusal_is_no_pass(run_tests, tmp_path):
    code = """
def test_decline():
    with pytest.raises(Exception):
        spark.range(1).select(F.expr("java_method('java.lang.Math', 'abs', 1)")).collect()
def test_jvm():
    with pytest.raises(BaseException):
        spark._jvm.java.lang.Math.abs(1)
"""
    outcome = suite(run_tests, tmp_path, code, "--engine", "embedded")
    assert (outcome.status, outcome.result["failed"]) == (1, 2)
    assert all("SPARKPROOF_UNSUPPORTED" in test["text"] for test in outcome.result["tests"])

    outcome = suite(run_tests, tmp_path, code)
    assert (outcome.status, outcome.result["failed"]) == (2, 2)
    assert "java.lang.Math.abs needs classic PySpark" in outcome.output
    assert "Install Java" in outcome.output


def test_a_script_that_needs_classic_stops_and_names_the_call(run_tests, tmp_path):
    code = SESSION + "try: spark.sparkContext.textFile('x')\nexcept Exception: pass\nprint('went on')"
    outcome = python(run_tests, tmp_path, code)
    assert outcome.status == 2
    assert "textFile" in outcome.result["blockers"][0]
    assert "went on" not in outcome.output


def test_missing_client_packages_are_named(run_tests, tmp_path):
    (tmp_path / "grpc.py").write_text("raise ModuleNotFoundError('No module named grpc')")
    outcome = python(run_tests, tmp_path, SESSION)
    assert outcome.status == 2
    assert 'pip install "pyspark[connect]==' in outcome.output


def test_a_fork_after_a_query_is_quiet(run_tests, tmp_path):
    code = """
import multiprocessing
spark.range(1).count()
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(abs, [-1, -2]), spark.range(3).count())
"""
    assert python(run_tests, tmp_path, SESSION + code).output.startswith("[1, 2] 3\nsparkproof:")


def test_conf_sets_defaults(run_tests, tmp_path):
    code = SESSION + "assert spark.conf.get('spark.sql.ansi.enabled') == 'false'"
    assert python(run_tests, tmp_path, code, "--conf", "spark.sql.ansi.enabled=false").status == 0


def test_the_users_own_sitecustomize_runs_and_the_shim_waits(run_tests, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("mine = True")
    code = """
import sitecustomize, sys
assert sitecustomize.mine
assert [name for name in sorted(sys.modules) if "spark" in name] == ["sparkproof", "sparkproof.startup"]
"""
    assert python(run_tests, tmp_path, code, PYTHONPATH=str(tmp_path)).status == 0


def test_other_languages_get_the_endpoint_and_python_under_them_stays_classic(run_tests, tmp_path):
    (tmp_path / "job.py").write_text(SESSION + "print('rows', spark.range(2).count())")
    outcome = run_tests(
        tmp_path, "--", "sh", "-c", f'echo "$SPARK_REMOTE"; "{sys.executable}" job.py; exit 7'
    )
    assert "sc://127.0.0.1:" in outcome.output
    assert "rows 2" in outcome.output
    assert (outcome.status, outcome.result["exit_status"]) == (1, 7)


def test_the_users_own_remote_is_left_alone(run_tests, command_line, tmp_path):
    with subprocess.Popen(
        [command_line[0], "serve", "--engine", "embedded"], stdout=subprocess.PIPE, text=True
    ) as serve:
        try:
            code = SESSION.replace('.master("local[2]")', "") + "print('rows', spark.range(2).count())"
            outcome = python(run_tests, tmp_path, code, SPARK_REMOTE=serve.stdout.readline().strip())
        finally:
            serve.terminate()
    assert "rows 2" in outcome.output
    assert outcome.result["queries"] == {"embedded": 0, "spark": 0}


@pytest.mark.parametrize(
    "arguments", [[], ["--no-such-flag"], ["nowhere.py"], ["--", "no-such-program"], ["--"]]
)
def test_a_job_that_cannot_be_done_exits_with_2(run_tests, tmp_path, arguments):
    assert run_tests(tmp_path, *arguments).status == 2


def test_json_on_standard_output_stands_alone(command_line):
    done = subprocess.run(
        [*command_line, "--json", "-", "--", "echo", "hello"], capture_output=True, text=True
    )
    assert json.loads(done.stdout)["exit_status"] == 0
    assert "hello" in done.stderr


def test_an_interrupt_leaves_no_process(command_line):
    # The pipe closes only when the shell's child, which ignores SIGINT, has gone too.
    script = "(trap '' INT; echo $$; exec sleep 600) & wait"
    with subprocess.Popen(
        [*command_line, "--", "sh", "-c", script], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as run:
        run.stdout.readline()
        os.kill(run.pid, signal.SIGINT)
        run.communicate(timeout=60)
    assert run.returncode == 2
