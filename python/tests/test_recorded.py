"""Cases against classic Spark: the recorded ones through the shim, and fresh ones through the recorder."""

import json
import subprocess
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


def test_random_pipelines_agree_with_classic_spark(needs_java, tmp_path):
    command = ["make", "random", "SEED=1", "CASES=60", f"RANDOM_DIR={tmp_path}"]
    done = subprocess.run(command, cwd=PYTHON.parent, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "60 cases;" in done.stdout
