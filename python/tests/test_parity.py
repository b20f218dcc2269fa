"""Runs the same probes under plain pytest and under sparkproof, on real Spark, and compares."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

pytestmark = pytest.mark.usefixtures("needs_java")
FLAGS = ["-q", "--doctest-modules", "--continue-on-collection-errors", "--junitxml=junit.xml"]


def copy_probes(factory):
    return Path(shutil.copytree(Path(__file__).parent / "probes", factory.mktemp("run") / "probes"))


def read_junit(folder):
    """Returns each test's verdicts, and what it recorded as its answer."""
    return {
        f"{case.get('classname')}::{case.get('name')}": (
            [child.tag for child in case if child.tag in ("failure", "error", "skipped")],
            [each.get("value").replace(str(folder), "") for each in case.iter("property")],
        )
        for case in ElementTree.parse(folder / "junit.xml").iter("testcase")
    }


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = copy_probes(tmp_path_factory)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *FLAGS],
        cwd=folder,
        env={**os.environ, "PYSPARK_PYTHON": sys.executable},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1, done.stdout
    return read_junit(folder)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return copy_probes(tmp_path_factory)


@pytest.fixture(scope="module")
def ours(run_tests, folder):
    outcome = run_tests(folder, *FLAGS, java=True)
    return outcome, read_junit(folder)


def test_verdicts_and_answers_are_those_of_plain_pytest(plain, ours):
    outcome, actual = ours
    assert {
        test: (plain.get(test), actual.get(test))
        for test in plain | actual
        if plain.get(test) != actual.get(test)
    } == {}
    assert list(actual) == list(plain)
    assert outcome.status == 1
    failed = {test["test"] for test in outcome.result["tests"] if test["outcome"] == "failed"}
    assert len(failed) == sum(bool({"failure", "error"} & set(tags)) for tags, _ in plain.values())


def test_only_the_probes_that_say_so_ran_on_classic(ours):
    ran = [test for test in ours[0].result["tests"] if "::" in test["test"]]
    wrong = [
        (test["test"], test.get("classic"))
        for test in ran
        if ("classic" in test["test"].lower()) != ("classic" in test)
    ]
    assert wrong == []


def test_a_failure_is_shown_before_it_is_confirmed(ours):
    before_summary = ours[0].output.partition("= FAILURES =")[0]
    assert "test_classic_confirms_a_misread_error\n" in before_summary
    assert "confirming on classic PySpark, because it read the text of an error" in before_summary


def test_a_need_is_remembered_and_xdist_reruns_too(ours, run_tests, folder):
    attempts = folder / "attempts"
    attempts.unlink()
    assert (folder / ".sparkproof" / ".gitignore").read_text() == "*\n"
    outcome = run_tests(folder, "test_verdicts.py::test_classic_need_is_swallowed", "-n", "1", java=True)
    assert outcome.verdicts == {"test_classic_need_is_swallowed": "passed"}
    assert attempts.read_text() == "x"  # only classic's


def test_named_tests_are_found_when_a_module_needs_classic(run_tests, tmp_path_factory):
    named = ["test_a_failure.py::test_leaves_a_view", "test_classic_module.py::test_fails"]
    outcome = run_tests(copy_probes(tmp_path_factory), *named, java=True)
    assert outcome.verdicts == {"test_leaves_a_view": "passed", "test_fails": "failed"}


def test_a_conftest_that_needs_the_jvm_hands_over_the_whole_run(run_tests, tmp_path):
    (tmp_path / "conftest.py").write_text(
        "from pyspark import SparkContext\nSparkContext('local')._jvm.java.lang.Math.abs(-1)\n"
    )
    (tmp_path / "test_it.py").write_text("def test_good(): pass\ndef test_bad(): assert 0\n")
    outcome = run_tests(tmp_path, java=True)
    assert (outcome.status, outcome.verdicts) == (1, {"test_good": "passed", "test_bad": "failed"})
    assert "java.lang.Math.abs, before any test was collected" in outcome.output


def test_unittest_reruns_on_classic(run_tests, folder):
    outcome = run_tests(folder, "--", sys.executable, "-m", "unittest", "test_unittest_style", java=True)
    assert outcome.status == 1
    assert {
        test["test"].rpartition(".")[2]: (test["outcome"], "classic" in test)
        for test in outcome.result["tests"]
    } == {
        "test_counts": ("passed", False),
        "test_classic_partitions": ("passed", True),
        "test_classic_fails": ("failed", True),
        "test_uses_it": ("passed", True),
    }


def test_a_second_hive_session_sees_its_own_tables(run_tests, tmp_path):
    script = """
from pyspark.sql import SparkSession
for count in (1, 2):
    with SparkSession.builder.master("local[1]").enableHiveSupport().getOrCreate() as spark:
        spark.range(count).write.saveAsTable(f"t{count}")
        assert spark.table(f"t{count}").count() == count
"""
    assert run_tests(tmp_path, "--", sys.executable, "-c", script, java=True).status == 0


def test_python_functions_need_no_jvm(plain, run_tests, tmp_path_factory):
    folder = copy_probes(tmp_path_factory)
    outcome = run_tests(folder, *FLAGS, "--engine", "embedded", "test_udfs.py", "-k", "not spark_")
    answers = read_junit(folder)
    assert outcome.status == 0
    assert answers == {test: plain[test] for test in plain if "test_udf[" in test and "[spark_" not in test}
