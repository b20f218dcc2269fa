"""What a user sees of the process that runs Python functions. None of this needs Java."""

import os
import select
import signal
import subprocess
import sys

import pytest

START = """
import ctypes, os, time
from pyspark.sql import SparkSession, functions as F
spark = SparkSession.builder.master("local[2]").getOrCreate()
rows = spark.createDataFrame([(1, "fine"), (0, "guilty")], "n int, k string")
"""

FAILURES = """
def inverse(n, k):
    k = None
    return 1 / n

def crash():
    ctypes.string_at(0)

try:
    rows.select(F.udf(crash)()).collect()
except Exception as error:
    print(error)
try:
    rows.select(F.udf(inverse)("n", "k")).collect()
except Exception as error:
    assert "guilty" not in str(error)
    raise
"""


def test_failures_show_the_users_line_and_the_input(run_tests, tmp_path):
    (tmp_path / "job.py").write_text(START + FAILURES)
    outcome = run_tests(tmp_path, "--engine", "embedded", "--", sys.executable, "job.py")
    assert 'job.py", line 12 in crash' in outcome.output
    assert "The function's input row: 0, 'guilty'" in outcome.output
    last = outcome.output.rpartition("PythonException: ")[2]
    assert 'job.py", line 9, in inverse\n    return 1 / n' in last
    assert "ZeroDivisionError" in last


def test_a_new_context_does_not_see_the_modules_of_the_last(run_tests, tmp_path):
    (tmp_path / "job.py").write_text("""
import os
from pyspark.sql import SparkSession, functions as F
seen = []
for name in ("first", "second"):
    os.mkdir(name)
    with open(f"{name}/added.py", "w") as file:
        file.write(f"NAME = '{name}'")
    with SparkSession.builder.master("local[2]").getOrCreate() as spark:
        spark.sparkContext.addPyFile(f"{name}/added.py")
        added, worker = F.udf(lambda: __import__("added").NAME), F.udf(lambda: os.getpid())
        seen += spark.range(1).select(added(), worker()).first()
assert seen == ["first", seen[1], "second", seen[1]], seen
""")
    assert run_tests(tmp_path, "--engine", "embedded", "--", sys.executable, "job.py").status == 0


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_busy_worker_ends_with_the_run(command_line, tmp_path, ending):
    os.mkfifo(tmp_path / "held")
    hold = "rows.select(F.udf(lambda: (open('held', 'w'), time.sleep(600)))()).collect()"
    (tmp_path / "job.py").write_text(START + hold)
    command = [*command_line, "--engine", "embedded", "--", sys.executable, "job.py"]
    with subprocess.Popen(command, cwd=tmp_path) as run, open(tmp_path / "held") as held:
        run.send_signal(ending)
        assert select.select([held], [], [], 120)[0]  # its only writer has gone
