"""DataFrameNaFunctions and DataFrameStatFunctions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sparkproof.jvm.column import Column
from sparkproof.jvm.grouped import NUMERIC
from sparkproof.jvm.literals import literal
from sparkproof.jvm.objects import Java, require

if TYPE_CHECKING:
    from sparkproof.jvm.frame import Frame

# The types of column that a value fills, when it is not given in a dict.
_FILLS = {str: {"string"}, bool: {"boolean"}, int: NUMERIC, float: NUMERIC}


class NaFunctions(Java):
    def __init__(self, frame: Frame) -> None:
        self._frame = frame

    def drop(self, least: int, names: list[str]) -> Frame:
        require(names, "dropna on no columns")  # to Connect, no columns means all
        return self._frame.derive("drop_na", cols=names, min_non_nulls=least)

    def fill(self, value: Any, names: list[str] | None = None) -> Frame:
        if value == {} or (names is not None and not names):
            return self._frame.withColumns([], [])
        if not isinstance(value, dict):
            return self._frame.derive("fill_na", cols=names, values=[literal(value)])
        pairs = list(value.items())
        require(all(type(each) in _FILLS for _, each in pairs), "fillna with such a value")
        if len(pairs) == 1 and self._frame.kind_of(pairs[0][0]) not in _FILLS[type(pairs[0][1])]:
            pairs *= 2  # Connect reads one pair as a value and a subset, and would skip the column
        values = [literal(each) for _, each in pairs]
        return self._frame.derive("fill_na", cols=[name for name, _ in pairs], values=values)

    def replace(self, names: str | list[str], replacements: dict[Any, Any]) -> Frame:
        require(names and replacements, "replace with nothing to do")
        pairs = [[float(v) if type(v) is int else v for v in pair] for pair in replacements.items()]
        changes = [{"old_value": literal(old), "new_value": literal(new)} for old, new in pairs]
        return self._frame.derive("replace", cols=None if names == "*" else names, replacements=changes)


class StatFunctions(Java):
    def __init__(self, frame: Frame) -> None:
        self._frame = frame

    def corr(self, first: str, second: str, method: str) -> Any:
        return self._frame.answer("corr", col1=first, col2=second, method=method).value()

    def cov(self, first: str, second: str) -> Any:
        return self._frame.answer("cov", col1=first, col2=second).value()

    def approxQuantile(self, names: list[str], probabilities: list[float], error: float) -> Any:
        request = {"cols": names, "probabilities": probabilities, "relative_error": error}
        return self._frame.answer("approx_quantile", **request).value()

    def crosstab(self, first: str, second: str) -> Frame:
        return self._frame.derive("crosstab", col1=first, col2=second)

    def freqItems(self, names: list[str], support: float) -> Frame:
        return self._frame.derive("freq_items", cols=names, support=support)

    def sampleBy(self, column: Column | str, fractions: dict[Any, float], seed: int) -> Frame:
        if isinstance(column, str):
            column = self._frame.apply(column)
        strata = [{"stratum": literal(key), "fraction": share} for key, share in fractions.items()]
        return self._frame.derive("sample_by", [column], col=column.message, fractions=strata, seed=seed)
