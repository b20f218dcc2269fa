"""The cases that were recorded from classic Spark, through the shim and the built command."""

import json
import sys
from pathlib import Path

PYTHON = Path(__file__).parents[1]
CASES = sorted((PYTHON.parent / "internal/engine/testdata/cases").glob("*.cases"))


def test_every_answer_is_classic_sparks(run_tests, tmp_path):
    command = [sys.executable, "-m", "recorder.recheck", *map(str, CASES)]
    outcome = run_tests(tmp_path, "--engine", "embedded", "--", *command, PYTHONPATH=str(PYTHON))
    tally = json.loads(next(line for line in outcome.output.splitlines() if line.startswith('{"same"')))
    assert "different" not in tally
    assert tally["declined"] < tally["same"] / 10
