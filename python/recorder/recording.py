"""A recording: NAME.jsonl holds answers, and NAME.plans.gz the plan behind each of its lines."""

import gzip
import json
from pathlib import Path
from typing import Any

from recorder import cases
from recorder.answers import Answers
from recorder.oracle import Oracle
from recorder.plans import Plans


def record(oracle: Oracle, file: Path, again: bool = False) -> str:
    """Records a case file, asking Spark only about plans that are new. Returns a summary."""
    folder = file.resolve().parent.parent / "recorded"
    answers_file, plans_file = folder / f"{file.stem}.jsonl", folder / f"{file.stem}.plans.gz"
    earlier: dict[bytes, dict[str, Any]] = {}
    if answers_file.exists() and not again:
        lines = gzip.decompress(plans_file.read_bytes()).splitlines(), answers_file.read_bytes().splitlines()
        earlier = {plan: json.loads(line)["answer"] for plan, line in zip(*lines, strict=True)}

    plans = Plans(oracle)
    with plans.active():
        cases.run(file, plans)
    keys = [json.dumps(plan, sort_keys=True).encode() for _, _, plan in plans.cases]
    classic = Answers(oracle.new_session(), oracle.scratch.name, [earlier.get(key) for key in keys])
    try:
        cases.run(file, classic)
    finally:
        classic.close()

    kept = []
    for index, (case, label, _) in enumerate(plans.cases):
        key, answer = keys[index], classic.known[index]
        entry = {"case": label, "conf": case.conf, "may_decline": case.may_decline, "answer": answer}
        if not case.whole or (classic.known[index - case.whole] or {}).get("when") == "run":
            line = json.dumps(
                {k: v for k, v in entry.items() if v}, ensure_ascii=False, separators=(",", ":")
            )
            kept.append((key, line))
    folder.mkdir(exist_ok=True)
    answers_file.write_text("".join(line + "\n" for _, line in kept), encoding="utf-8")
    plans_file.write_bytes(gzip.compress(b"".join(key + b"\n" for key, _ in kept), mtime=0))
    return f"{file.name}: {len(kept)} cases, {sum(key not in earlier for key, _ in kept)} newly asked"
