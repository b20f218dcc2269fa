"""Prints a case file of random, well-typed pipelines over awkward data."""

import argparse
import itertools
import random
import re
from collections.abc import Callable
from dataclasses import dataclass

VALUES = {
    "int": [str(n) for n in (0, 1, 1, 2, 2, 3, 5, -1, -7, 100, 2**31 - 1)],
    "long": [str(n) for n in (0, 1, 2, 3, 3, -4, 10, 2**32)],
    "double": [str(x) for x in (0.0, -0.0, 0.1, 0.2, 0.3, 1.0, 2.5, 2.5, -3.75, 1e16, "nan")],
    "decimal(9,2)": [f"D('{x:.2f}')" for x in (0, 1, 1.05, 2.5, -0.01, 99.99, 9999999.99)],
    "string": [repr(text) for text in ("", "a", "a", "A", "b", "b ", "c", "1", "2", "12", "é", "日本")],
    "boolean": ["True", "False"],
    "date": [
        f"date{day}" for day in ((2020, 2, 29), (2021, 3, 14), (2021, 3, 14), (1969, 12, 31), (2024, 1, 31))
    ],
    "timestamp": [
        f"datetime{at}" for at in ((2021, 3, 14, 9, 30), (2021, 11, 7, 8, 59, 59, 5), (1970, 1, 1))
    ],
    "array<int>": ["[]", "[1]", "[1, 2]", "[2, None, 2]", "[3, 1, 2]"],
}
TYPES = list(VALUES)
NUMBERS = TYPES[:4]
ALIASES = {"dec": "decimal(9,2)", "arr": "array<int>"}

# {type} stands for an expression of that type; {same} for one of the result's type, {any} for
# one type chosen for the whole template.
FOR_ALL = [
    "F.coalesce({same}, {same})",
    "F.when({boolean}, {same})",
    "F.when({boolean}, {same}).otherwise({same})",
    "F.greatest({same}, {same})",
]
TEMPLATES = {
    "int": [
        "({int} + {int})",
        "({int} - {int})",
        "({int} * {int})",
        "({int} % {int})",
        "F.length({string})",
        "F.size({arr})",
        "{string}.cast('int')",
        "{string}.try_cast('int')",
        "{double}.cast('int')",
        "F.datediff({date}, {date})",
        "F.year({date})",
        "F.hour({timestamp})",
        "{arr}[1]",
        "F.hash({any})",
    ],
    "long": [
        "({long} + {int})",
        "({long} * {long})",
        "{int}.cast('long')",
        "F.floor({double})",
        "F.abs({long})",
        "F.unix_timestamp({timestamp})",
    ],
    "double": [
        "({double} + {double})",
        "({double} * {int})",
        "({int} / {long})",
        "F.round({double}, 1)",
        "{dec}.cast('double')",
        "(-{double})",
    ],
    "decimal(9,2)": [
        "({dec} + {dec})",
        "({dec} * {int})",
        "({dec} / {dec})",
        "F.round({dec}, 1)",
        "{int}.cast('decimal(9,2)')",
    ],
    "string": [
        "F.upper({string})",
        "F.trim({string})",
        "F.concat({string}, {string})",
        "F.concat_ws('-', {string}, {int})",
        "{any}.cast('string')",
        "F.substring({string}, 1, 1)",
        "F.regexp_replace({string}, '[a-b]', 'x')",
        "F.date_format({timestamp}, 'yyyy-MM-dd HH')",
    ],
    "boolean": [
        "({any} == {any})",
        "({any} < {any})",
        "({any} >= {any})",
        "({any} != {any})",
        "{any}.eqNullSafe({any})",
        "{any}.isNull()",
        "{any}.isNotNull()",
        "({int} > {long})",
        "({boolean} & {boolean})",
        "({boolean} | {boolean})",
        "(~{boolean})",
        "{int}.isin(1, 2, 3)",
        "{string}.rlike('^[a-c]')",
    ],
    "date": [
        "F.date_add({date}, 1)",
        "F.add_months({date}, 1)",
        "F.to_date({timestamp})",
        "F.trunc({date}, 'month')",
    ],
    "timestamp": [
        "{date}.cast('timestamp')",
        "F.date_trunc('day', {timestamp})",
        "({timestamp} + F.expr('interval 1 day'))",
    ],
    "array<int>": [
        "F.array({int}, {int})",
        "F.sort_array({arr})",
        "F.transform({arr}, lambda x: x + 1)",
        "F.array_distinct({arr})",
    ],
}

SETTINGS: dict[str, list[object]] = {
    "spark.sql.ansi.enabled": [True, True, False],
    "spark.sql.shuffle.partitions": [200, 200, 1, 2, 4],
    "spark.sql.adaptive.enabled": [True, True, True, True, False],
    "spark.sql.session.timeZone": ["UTC", "America/Los_Angeles", "Asia/Kolkata"],
}


@dataclass
class Frame:
    code: str
    columns: dict[str, str]

    def then(self, code: str, columns: dict[str, str] | None = None) -> "Frame":
        return Frame(self.code + code, self.columns if columns is None else columns)


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.names = (f"c{n}" for n in itertools.count())
        self.tables: list[Frame] = []

    def table(self) -> str:
        columns = {next(self.names): t for t in ["int", "string", *self.random.sample(TYPES, 3)]}
        nulls = self.random.choice([0, 0.15, 0.15])
        rows = [
            ", ".join(
                "None" if self.random.random() < nulls else self.random.choice(VALUES[t])
                for t in columns.values()
            )
            for _ in range(self.random.choice([0, 1, 3, 5, 6, 7, 9, 9, 12, 17, 30]))
        ]
        schema = ", ".join(f"{name} {t}{'' if nulls else ' not null'}" for name, t in columns.items())
        self.tables.append(Frame(f"t{len(self.tables)}", columns))
        return f"{self.tables[-1].code} = table({schema!r}, [{', '.join(f'({row})' for row in rows)}])"

    def value(self, frame: Frame, t: str, depth: int = 2) -> str:
        own = [name for name, other in frame.columns.items() if other == t]
        if depth > 0 and self.random.random() < (0.45 if own else 0.85):
            kinds = ALIASES | {"same": t, "any": self.random.choice(list(frame.columns.values()))}
            template = self.random.choice(TEMPLATES[t] * 2 + FOR_ALL)
            return re.sub(
                r"\{(\w+)\}", lambda m: self.value(frame, kinds.get(m[1], m[1]), depth - 1), template
            )
        if own and self.random.random() < 0.85:
            return f"col({self.random.choice(own)!r})"
        return f"lit({self.random.choice([*VALUES[t][:6], 'None'])}).cast({t!r})"

    def some(self, frame: Frame, most: int, least: int = 1) -> dict[str, str]:
        count = min(len(frame.columns), self.random.randint(least, most))
        return dict(self.random.sample(list(frame.columns.items()), count))

    def ordering(self, frame: Frame) -> str:
        ways = ["asc", "asc", "desc", "asc_nulls_last", "desc_nulls_first"]
        return ", ".join(f"col({name!r}).{self.random.choice(ways)}()" for name in self.some(frame, 3))

    def aggregate(self, frame: Frame, distinct: bool = True) -> tuple[str, str]:
        t = self.random.choice(list(frame.columns.values()))
        choices = [("count", "long"), ("min", t), ("max", t), ("first", t), ("last", t)]
        choices += [("countDistinct", "long")] * distinct + [("collect_list", "array<int>")] * (t == "int")
        if t in NUMBERS:
            choices += [("sum", "long" if t == "int" else t), ("avg", t if "decimal" in t else "double")] * 3
        function, result = self.random.choice(choices)
        return f"F.{function}({self.value(frame, t, 1)})", result

    def add(self, frame: Frame, code: str, t: str) -> Frame:
        name = self.random.choice([next(self.names)] * 4 + [self.random.choice(list(frame.columns))])
        return frame.then(f".withColumn({name!r}, {code})", frame.columns | {name: t})

    def compute(self, frame: Frame) -> Frame:
        t = self.random.choice(TYPES)
        return self.add(frame, self.value(frame, t), t)

    def filter(self, frame: Frame) -> Frame:
        return frame.then(f".filter({self.value(frame, 'boolean')})")

    def select(self, frame: Frame) -> Frame:
        columns = self.some(frame, 4)
        return frame.then(f".select({list(columns)})", columns)

    def group(self, frame: Frame) -> Frame:
        keys = self.some(frame, 2, 0)
        results = {next(self.names): self.aggregate(frame) for _ in range(self.random.randint(1, 3))}
        how = self.random.choice(["groupBy"] * 8 + ["rollup", "cube"]) if keys else "groupBy"
        calls = ", ".join(f"{code}.alias({name!r})" for name, (code, _) in results.items())
        return frame.then(
            f".{how}({list(keys)}).agg({calls})", keys | {name: t for name, (_, t) in results.items()}
        )

    def window(self, frame: Frame) -> Frame:
        spec = f"Window.partitionBy({list(self.some(frame, 2, 0))})"
        ordered = f"{spec}.orderBy({self.ordering(frame)})"
        name, t = self.random.choice(list(frame.columns.items()))
        if self.random.random() < 0.5:
            code, t = self.random.choice(
                [("F.row_number()", "int"), ("F.rank()", "int"), (f"F.lag({name!r})", t)]
            )
            return self.add(frame, f"{code}.over({ordered})", t)
        code, t = self.aggregate(frame, distinct=False)
        return self.add(
            frame, f"{code}.over({self.random.choice([spec, ordered, ordered + '.rowsBetween(-1, 1)'])})", t
        )

    def join(self, frame: Frame) -> Frame:
        other = self.pipeline(self.random.choice([0, 0, 1, 2]))
        if self.random.random() < 0.25:
            return self.join_by_name(frame, other)
        columns = {next(self.names): t for t in other.columns.values()}
        pairs = [(a, b) for a, t in frame.columns.items() for b, u in columns.items() if t == u]
        how = self.random.choice(["inner"] * 3 + ["left"] * 3 + ["right", "full", "semi", "anti"])
        both = Frame("", frame.columns | columns)
        tests = [
            f"(col({a!r}) == col({b!r}))"
            for a, b in self.random.sample(pairs, min(len(pairs), self.random.choice([1, 1, 1, 2])))
        ]
        if not tests or self.random.random() < 0.2:
            tests = [*tests[: self.random.randint(0, 2)], self.value(both, "boolean", 1)]
        code = f"{other.code}.toDF(*{list(columns)})" + self.random.choice([""] * 6 + [".hint('broadcast')"])
        return frame.then(
            f".join({code}, {' & '.join(tests)}, {how!r})",
            frame.columns if how in ("semi", "anti") else both.columns,
        )

    def join_by_name(self, frame: Frame, other: Frame) -> Frame:
        key, t = self.random.choice(list(frame.columns.items()))
        extra, u = next(self.names), self.random.choice(TYPES)
        values = f"{self.value(other, t, 0)}.alias({key!r}), {self.value(other, u, 1)}.alias({extra!r})"
        code = f"{other.code}.select({values})" + self.random.choice(["", "", f".dropDuplicates([{key!r}])"])
        how = self.random.choice(["inner", "left", "left", "right", "full"])
        return frame.then(f".join({code}, {key!r}, {how!r})", {key: t} | frame.columns | {extra: u})

    def combine(self, frame: Frame) -> Frame:
        other = self.pipeline(self.random.randint(0, 1))
        code = f"{other.code}.select({', '.join(self.value(other, t, 0) for t in frame.columns.values())})"
        how = self.random.choice(["union"] * 4 + ["intersect", "subtract", "exceptAll", "intersectAll"])
        return frame.then(f".{how}({self.random.choice([code, self.filter(frame).code])})")

    def arrange(self, frame: Frame) -> Frame:
        keys, count = list(self.some(frame, 2)), self.random.randint(1, 5)
        ways = [f".orderBy({self.ordering(frame)})"] * 3 + [
            f".orderBy({self.ordering(frame)}).limit({count})",
            f".limit({count})",
        ]
        ways += [
            ".distinct()",
            f".dropDuplicates({keys})",
            f".repartition({count})",
            f".repartition(*{keys})",
            ".coalesce(1)",
        ]
        ways += [
            f".sortWithinPartitions({self.ordering(frame)})",
            f".dropna(subset={keys})",
            ".fillna('z').fillna(0.5)",
            ".sample(0.7, 1)",
        ]
        return frame.then(self.random.choice(ways))

    def expand(self, frame: Frame) -> Frame:
        if self.random.random() < 0.3:
            return self.add(frame, "F.monotonically_increasing_id()", "long")
        return self.add(
            frame,
            f"F.{self.random.choice(['explode', 'explode_outer'])}({self.value(frame, 'array<int>', 1)})",
            "int",
        )

    def pipeline(self, length: int) -> Frame:
        steps: list[Callable[[Frame], Frame]] = [
            self.compute,
            self.filter,
            self.join,
            self.arrange,
            self.group,
        ] * 3
        steps += [self.select, self.select, self.window, self.window, self.combine, self.expand]
        frame = self.random.choice(self.tables)
        if self.random.random() < 0.1:
            frame = Frame(f"spark.range({self.random.randint(0, 9)})", {"id": "long"})
        for _ in range(length):
            frame = self.random.choice(steps)(frame)
        return frame

    def file(self, cases: int) -> str:
        lines = [self.table() for _ in range(12)]
        lines.append('with may_decline("a random plan may need what only Spark knows"):')
        for _ in range(cases):
            conf = {key: self.random.choice(values) for key, values in SETTINGS.items()}
            if not conf["spark.sql.adaptive.enabled"]:  # 200 tasks a shuffle would only be slow
                conf["spark.sql.shuffle.partitions"] = 3
            lines.append(f"    with conf({conf}):\n        {self.pipeline(self.random.randint(1, 5)).code}")
        return "\n".join(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("cases", type=int)
    options = parser.parse_args()
    print(Generator(options.seed).file(options.cases))
