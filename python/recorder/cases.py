"""Runs a case file: Python in which each top-level expression is a DataFrame to record."""

import ast
import contextlib
import datetime
import decimal
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from pyspark.sql import Row, Window, functions, types


@dataclass
class Case:
    label: Callable[[], str]  # put off, because the shim cannot print every Column
    build: Callable[[], Any]
    conf: dict[str, str]
    may_decline: str
    # For one row of each(): how many cases back the whole table is.
    whole: int = 0


class Side(Protocol):
    """Classic Spark, or the Connect client."""

    spark: Any
    folder: str

    def table(self, schema: Any, rows: Sequence[Any], kept: bool = True) -> Any: ...
    def show(self, frame: Any, rows: int, truncate: int, vertical: bool) -> Any: ...
    def file(self, name: str, content: bytes) -> None: ...
    def configure(self, conf: dict[str, str]) -> None: ...
    def visit(self, case: Case) -> None: ...


class _MarkCases(ast.NodeTransformer):
    """Wraps each expression outside a function, labelled with its source and loop variables."""

    def __init__(self) -> None:
        self.variables: list[str] = []

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        outer = self.variables
        self.variables = outer + [n.id for n in ast.walk(node.target) if isinstance(n, ast.Name)]
        self.generic_visit(node)
        self.variables = outer
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        source = ast.unparse(node)
        used = {n.id for n in ast.walk(node) if isinstance(n, ast.Name)}
        bound = ", ".join(f"{name}={name}" for name in self.variables if name in used)
        wrapper = ast.parse(f"_case({source!r}, lambda: {source}, dict({bound}))").body[0]
        return ast.increment_lineno(wrapper, node.lineno - 1)


class _Each:
    def __init__(self, schema: str, rows: Sequence[Any], *columns: Any) -> None:
        self.schema, self.columns = schema, columns
        self.rows = [row if isinstance(row, tuple) else (row,) for row in rows]


def _describe(value: Any) -> str:
    return str(getattr(value, "__name__", None) or value)[:200]


def run(path: Path, side: Side) -> None:
    """Shows the side each case of the file, in order."""
    settings: dict[str, str] = {}
    excuses = [""]

    @contextlib.contextmanager
    def conf(more: dict[str, Any]) -> Iterator[None]:
        nonlocal settings
        outer = settings
        settings = outer | {k: str(v).lower() if isinstance(v, bool) else str(v) for k, v in more.items()}
        side.configure(settings)
        yield
        settings = outer
        side.configure(settings)

    @contextlib.contextmanager
    def may_decline(reason: str) -> Iterator[None]:
        excuses.append(reason)
        yield
        excuses.pop()

    def under(key: str, *values: Any) -> Iterator[Any]:
        for value in values:
            with conf({key: value}):
                yield value

    def select(frame: Any, columns: Sequence[Any]) -> Any:
        return frame.select(*(functions.expr(c) if isinstance(c, str) else c for c in columns))

    def file(name: str, content: str | bytes) -> str:
        """Gives the current case an input file, and returns its path."""
        side.file(name, content.encode() if isinstance(content, str) else content)
        return side.folder + name

    def case(source: str, build: Callable[[], Any], variables: dict[str, Any]) -> None:
        def label(*more: str) -> str:
            return " ".join([source, *(f"[{k}={_describe(v)}]" for k, v in variables.items()), *more])

        if not source.startswith("each("):
            side.visit(Case(label, build, settings, excuses[-1]))
            return
        each = build()
        for back, rows in enumerate([each.rows] + [[row] for row in each.rows]):

            def part(rows: list[Any] = rows) -> Any:
                return select(side.table(each.schema, rows), each.columns)

            own_label = functools.partial(label, f"on {rows[0]!r}") if back else label
            side.visit(Case(own_label, part, settings, excuses[-1], back))

    scope = {
        "_case": case,
        "spark": side.spark,
        "table": side.table,
        "each": _Each,
        "select": lambda *columns: select(side.spark.range(0, 1, 1, 1), columns),
        "show": lambda frame, n=20, truncate=20, vertical=False: side.show(frame, n, truncate, vertical),
        "path": lambda name: side.folder + name,
        "file": file,
        "conf": conf,
        "under": under,
        "both_modes": lambda: under("spark.sql.ansi.enabled", True, False),
        "may_decline": may_decline,
        "F": functions,
        "T": types,
        "Row": Row,
        "Window": Window,
        "col": functions.col,
        "lit": functions.lit,
        "D": decimal.Decimal,
        "date": datetime.date,
        "datetime": datetime.datetime,
        "timedelta": datetime.timedelta,
        "nan": float("nan"),
        "inf": float("inf"),
    }
    side.configure(settings)
    tree = _MarkCases().visit(ast.parse(path.read_text(encoding="utf-8"), str(path)))
    exec(compile(tree, str(path), "exec"), scope)
