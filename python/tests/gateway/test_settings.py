"""The table of settings gives the answers of real Spark."""

import random
from pathlib import Path

from pyspark.errors import PySparkException

TABLE = Path(__file__).parents[3] / "internal" / "settings" / "spark-4.2.tsv"
VALUES = ["true", " FALSE ", "0", "1", "-1", "5", "64", "3000000000", "0.5", "10m", "2s"]
VALUES += ["", "legacy", "CORRECTED", "UTC", "+05:30", "x"]
SERVERS_OWN = ("spark.connect.", "spark.sql.connect.", "spark.sql.artifact.", "spark.sql.session.timeZone")


def outcome(call, *args):
    try:
        return call(*args)
    except PySparkException as error:
        return type(error).__name__, error.getCondition()


def test_answers_agree_with_spark(product):
    rows = [line.split("\t") for line in TABLE.read_text().splitlines()]
    keys = [row[0] for row in rows if not row[0].startswith(SERVERS_OWN)]
    differences = []
    randomly = random.Random(1)
    # A gateway with no table for the version leaves every question to Spark.
    with (
        product.serve("--conf", "sparkproof.version=0.0.0") as plain,
        product.serve("--remote", plain.url) as tabled,
    ):
        ours, sparks = tabled.stock(), plain.stock()
        kinds = {row[0]: row[1] for row in rows}
        for key in [*randomly.sample(keys, 400), "no.such.key"]:
            value = randomly.choice(VALUES)
            calls = [("isModifiable",), ("set", value), ("unset",)]
            if kinds.get(key) not in ("core", "static"):
                calls = [("get",), ("get", value), *calls[:2], ("get",), calls[2]]
            for method, *args in calls:
                answers = [outcome(getattr(conf, method), key, *args) for conf in (ours.conf, sparks.conf)]
                if answers[0] != answers[1]:
                    differences.append((method, key, args, answers))
        ours.stop()
        sparks.stop()
    assert not differences, "\n".join(map(str, differences))
