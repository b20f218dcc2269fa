"""These tests use the built command as a user would. `make test` builds it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parents[2]

# These JVMs are short-lived, and their optimizing compiler would cost more than it saves.
os.environ.setdefault("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1")


class Outcome(NamedTuple):
    status: int
    output: str
    result: dict

    @property
    def verdicts(self):
        return {test["test"].rpartition("::")[2]: test["outcome"] for test in self.result["tests"]}


def missing(tool):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{tool} is missing")


@pytest.fixture(scope="session")
def command_line():
    path = ROOT / "bin" / "sparkproof"
    if not path.exists():
        missing("bin/sparkproof (run make build)")
    return [str(path), "test"]


@pytest.fixture(scope="session")
def needs_java():
    if not shutil.which("java") and "JAVA_HOME" not in os.environ:
        missing("Java")


@pytest.fixture(scope="session")
def run_tests(command_line, tmp_path_factory):
    """Runs `sparkproof test`. Unless java=True, any attempt to start a JVM fails."""

    def run(folder, *arguments, java=False, **variables):
        report = tmp_path_factory.mktemp("report") / "result.json"
        environment = {
            **os.environ,
            "SPARKPROOF_PYTHON": sys.executable,
            "SPARKPROOF_HOME": str(home),
            **variables,
        }
        if not java:
            environment["JAVA_HOME"] = str(report.parent)
            environment["SPARKPROOF_HOME"] = str(cold_home)
        done = subprocess.run(
            [*command_line, "--json", str(report), *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        print(done.stdout)
        return Outcome(
            done.returncode, done.stdout, json.loads(report.read_text()) if report.exists() else {}
        )

    home, cold_home = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("cold")
    yield run
    subprocess.run(
        [command_line[0], "spark", "stop"], env={**os.environ, "SPARKPROOF_HOME": str(home)}, check=True
    )
