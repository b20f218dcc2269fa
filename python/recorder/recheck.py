"""Runs recorded cases through the shim, and prints each answer that is not classic Spark's.

`go test` replays the Connect client's plans. This checks the plans that the shim builds, and
the values and exceptions that it gives back. Run it under `sparkproof test --engine embedded`.
"""

import json
import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

from recorder import cases
from recorder.answers import Answers, answer
from sparkproof import evidence


class Recheck(Answers):
    def __init__(self, spark: Any, scratch: str, recording: Path, tally: Counter[str]) -> None:
        super().__init__(spark, scratch, [])
        self.entries = (json.loads(line) for line in recording.read_bytes().splitlines())
        self.name, self.tally, self.rows_were_asked = recording.name, tally, False

    def table(self, schema: Any, rows: Sequence[Any], kept: bool = True) -> Any:
        return super().table(schema, rows, kept=False)

    def visit(self, case: cases.Case) -> None:
        if case.whole and not self.rows_were_asked:
            return
        entry = next(self.entries)
        if not case.whole:
            self.rows_were_asked = entry["answer"].get("when") == "run"
        shutil.rmtree(self.folder, ignore_errors=True)
        evidence.take()
        try:
            ours = answer(case)
        except evidence.Refusal as refusal:
            self.tally["declined"] += 1
            if not case.may_decline:
                print(f"declined {self.name}: {entry['case'][:200]}\n  {refusal}")
            return
        ordered = evidence.take().doubt is None
        same = _comparable(ours, ordered) == _comparable(entry["answer"], ordered)
        self.tally["same" if same else "different"] += 1
        if not same:
            print(f"DIFFERENT {self.name}: {entry['case']} {case.conf}")
            print(f"  ours:  {ours}\n  Spark: {entry['answer']}")


def _comparable(given: dict[str, Any], ordered: bool) -> str:
    """Leaves out what Spark does not promise: the order of a map, and perhaps of the rows."""
    rows = given.get("rows", [])
    if given.get("schema") == "struct<show_string:string!>":
        rows = rows[0][0].splitlines()
    texts = [json.dumps(_sorted_maps(row) if "map<" in given["schema"] else row) for row in rows]
    return json.dumps(given | {"rows": texts if ordered else sorted(texts)}, sort_keys=True)


def _sorted_maps(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    parts = [_sorted_maps(part) for part in value]
    is_map = all(isinstance(part, list) and len(part) == 2 for part in parts)
    return sorted(parts, key=json.dumps) if is_map else parts


def main(files: list[Path]) -> int:
    os.environ["TZ"] = "UTC"
    time.tzset()
    spark = SparkSession.builder.master("local[2]").getOrCreate()
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for file in files:
            recording = file.parent.parent / "recorded" / f"{file.stem}.jsonl"
            cases.run(file, Recheck(spark.newSession(), scratch, recording, tally))
    print(json.dumps(dict(tally.most_common())))
    return 1 if tally["different"] else 0


if __name__ == "__main__":
    sys.exit(main([Path(name) for name in sys.argv[1:]]))
