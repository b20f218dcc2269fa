"""Record what the installed Spark knows about its settings, as a table on standard output.

A setting's rule is code inside Spark, so it is learned by offering values to it. The
columns are key, kind, type, accepted values, default, and the keys that it falls back on.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

NO_DEFAULT = r"\N"
COMPUTED = r"\?"
NONSENSE = "no such,value"
# Primes among the round numbers expose rules such as "a power of two".
LADDER = [-7, -1, 0, 1, 2, 3, 7, 10, 23, 100, 997, 1024, 10007, 1000003, 2**30 + 3, 2**31 - 1]
LONGS = [*LADDER, 2**40 + 15]
FRACTIONS = [-1.0, 0.0, 0.001, 0.3, 0.5, 0.999, 1.0, 1.5, 7.0, 1000.0]
LADDERS: dict[str, list[Any]] = {"int": LADDER, "long": LONGS, "bytes in BYTE": LONGS, "double": FRACTIONS}


def each(collection: Any) -> Iterator[Any]:
    """Iterate over a Scala or Java collection."""
    iterator = collection.iterator()
    while iterator.hasNext():
        yield iterator.next()


def refusal(convert: Any, value: object) -> dict[str, str] | None:
    """Return the parameters of Spark's error for a value, or None if it takes the value."""
    try:
        convert.apply(str(value))
    except PySparkException as error:
        return dict(error.getMessageParameters() or {})
    except Py4JJavaError:
        return {}
    return None


def span(accepts: Callable[[Any], bool], ladder: list[Any]) -> str:
    """Return the range of the ladder that is accepted, if it has no holes."""
    taken = [i for i, value in enumerate(ladder) if accepts(value)]
    if len(taken) < 2 or taken[-1] - taken[0] + 1 != len(taken):
        return ""
    return f"{ladder[taken[0]]},{ladder[taken[-1]]}"


def rule(convert: Any) -> tuple[str, str]:
    """Return a setting's type and the values that are known to pass."""

    def accepts(value: object) -> bool:
        return refusal(convert, value) is None

    complaint = refusal(convert, NONSENSE)
    if complaint is None:
        return ("text", "") if accepts("x") and accepts("0") else ("other", "")
    if "confOptions" in complaint:
        options = sorted(filter(accepts, complaint["confOptions"].split(", ")))
        any_case = all(accepts(o.lower()) and accepts(o.upper()) for o in options)
        return "word" if any_case else "exact", ",".join(options)
    expected = complaint.get("confType", "")
    if expected == "boolean":
        return "boolean", ",".join(filter(accepts, ["false", "true"]))
    if expected.startswith("time in"):
        return "time", span(lambda seconds: accepts(f"{seconds}s"), LADDER[2:-2])
    if expected in LADDERS:
        return expected.split()[0], span(accepts, LADDERS[expected])
    return "other", ""


def rows(spark: Any) -> Iterator[list[str]]:
    """Yield a row for every SQL setting, removed setting and core setting."""
    jvm = spark._jvm
    # Spark knows a setting once the class that declares it is loaded.
    spark.range(2).repartition(2).collect()
    declared = scala_object(jvm, "org.apache.spark.internal.config.ConfigEntry").knownConfigs()
    core = list(declared)
    scala_object(jvm, "org.apache.spark.sql.connect.config.Connect")
    registry = scala_object(jvm, "org.apache.spark.sql.internal.SQLConf")
    blank = jvm.org.apache.spark.sql.internal.SQLConf()
    blank.getAllDefinedConfs()

    seen = set()
    for entry in each(registry.getConfigEntries()):
        key, shape = entry.key(), entry.getClass().getSimpleName()
        seen.add(key)
        kind = "static" if registry.isStaticConfigKey(key) else "runtime"
        type_, accepted = rule(entry.valueConverter())
        default = blank.getConfString(key)
        if default is None:
            default = NO_DEFAULT
        elif shape == "ConfigEntryWithDefaultFunction" or key == "spark.sql.warehouse.dir":
            default = COMPUTED
        if key == "spark.sql.session.timeZone":
            zones = sorted(jvm.java.time.ZoneId.getAvailableZoneIds())
            type_, accepted = "zone", ",".join(zones)
        others = list(each(entry.alternatives()))
        if shape == "FallbackConfigEntry":
            others.append(entry.fallback().key())
        yield [key, kind, type_, accepted, default, ",".join(others)]
    for removed in each(registry.removedSQLConfigs().values()):
        seen.add(removed.key())
        yield [removed.key(), "removed", "exact", removed.defaultValue(), NO_DEFAULT, ""]
    for key in set(core) - seen:
        yield [key, "core", "text", "", NO_DEFAULT, ""]


def scala_object(jvm: Any, name: str) -> Any:
    """Load a Scala singleton, whose members include those that are private to Spark."""
    return getattr(getattr(jvm, name + "$"), "MODULE$")


def main() -> None:
    """Print the table."""
    spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    for row in sorted(rows(spark.getOrCreate())):
        if any("\t" in cell or "\n" in cell for cell in row):
            row[4] = COMPUTED
        sys.stdout.write("\t".join(row) + "\n")


if __name__ == "__main__":
    main()
