"""Compares `sparkproof test` with plain pytest: whole processes, both sides in one run.

With no arguments it measures the suite in bench/suite, one test of it, and the endpoint.
Given a folder, it runs that project's tests both ways and compares them test by test.
"""

from __future__ import annotations

import argparse
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from xml.etree import ElementTree

HERE = Path(__file__).resolve().parent
ONE_TEST = "test_aggregates.py::test_revenue_by_region"


class Run(NamedTuple):
    seconds: float
    verdicts: dict[str, str]


def run_tests(command: list[str], folder: Path, scratch: Path) -> Run:
    report = scratch / "junit.xml"
    report.unlink(missing_ok=True)
    started = time.perf_counter()
    done = subprocess.run(
        [*command, "-q", f"--junitxml={report}"], cwd=folder, capture_output=True, text=True
    )
    seconds = time.perf_counter() - started
    if not report.exists():
        sys.exit(f"{' '.join(command)} wrote no report:\n{done.stdout}{done.stderr}")
    verdicts = {}
    for case in ElementTree.parse(report).iter("testcase"):
        problems = [child.tag for child in case if child.tag in ("failure", "error", "skipped")]
        verdicts[f"{case.get('classname')}::{case.get('name')}"] = "+".join(problems) or "passed"
    return Run(seconds, verdicts)


def compare(title: str, options: argparse.Namespace, folder: Path, arguments: list[str]) -> bool:
    """Prints the median times, who answered, and any test whose verdicts differ."""
    pytest = [options.python, "-m", "pytest", *arguments]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        sparkproof = [options.binary, "test", "--json", str(scratch / "result.json"), "--", *pytest]
        plain, ours = [], []
        for _ in range(options.runs):
            plain.append(run_tests(pytest, folder, scratch))
            ours.append(run_tests(sparkproof, folder, scratch))
        result: Any = json.loads((scratch / "result.json").read_text())
    before, after = (statistics.median(run.seconds for run in runs) for runs in (plain, ours))
    embedded, spark = result["queries"]["embedded"], result["queries"]["spark"]
    expected, actual = plain[-1].verdicts, ours[-1].verdicts
    different = sorted(
        test for test in expected.keys() | actual.keys() if expected.get(test) != actual.get(test)
    )
    print(f"{title}: {len(expected)} tests, {len(different)} verdicts differ")
    print(f"  plain pytest {before:.2f} s, sparkproof {after:.2f} s: {before / after:.1f}x")
    print(f"  {embedded} of {embedded + spark} queries embedded ({embedded / max(embedded + spark, 1):.0%})")
    for kind, label in (("hand_overs", "handed over"), ("classic", "on classic")):
        for reason in result[kind]:
            print(f"  {reason['count']} {label}: {reason['reason']}")
    for test in different:
        print(f"  DIFFERENT {test}: plain {expected.get(test)}, sparkproof {actual.get(test)}")
    return not different


def readiness(binary: str) -> float:
    """Returns the seconds from starting the endpoint until it accepts a connection."""
    started = time.perf_counter()
    with subprocess.Popen(
        [binary, "serve"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as serve:
        assert serve.stdout is not None
        url = urlsplit(serve.stdout.readline())
        socket.create_connection((url.hostname, url.port or 0)).close()
        seconds = time.perf_counter() - started
        serve.terminate()
    return seconds


def peak_memory(options: argparse.Namespace) -> float:
    """Returns the most megabytes that the endpoint held while it served the suite."""
    # Once pytest has ended, the shell asks about its parent, which is the endpoint.
    script = '"$0" -m pytest -q >/dev/null; grep VmHWM /proc/$PPID/status || ps -o rss= -p $PPID'
    command = [options.binary, "test", "--", "sh", "-c", script, options.python]
    output = subprocess.run(command, cwd=HERE / "suite", capture_output=True, text=True).stdout
    return next(int(word) for word in output.split() if word.isdigit()) / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="another project's folder")
    parser.add_argument("arguments", nargs="*", help="pytest's arguments for it, after --")
    parser.add_argument("--binary", default=str(HERE.parent / "bin" / "sparkproof"), type=os.path.abspath)
    parser.add_argument("--python", default=sys.executable, help="the interpreter that has its dependencies")
    parser.add_argument("--runs", default=1, type=int, help="take the median of this many (default 1)")
    options = parser.parse_args()
    if options.folder:
        return 0 if compare(str(options.folder), options, options.folder, options.arguments) else 1

    memory = peak_memory(options)  # first, since it also writes the bytecode that both sides use
    same = compare("suite", options, HERE / "suite", [])
    same &= compare("one test", options, HERE / "suite", [ONE_TEST])
    ready = statistics.median(readiness(options.binary) for _ in range(9))
    print(f"endpoint: ready in {ready * 1000:.0f} ms, peak memory {memory:.0f} MB")
    return 0 if same else 1


if __name__ == "__main__":
    sys.exit(main())
