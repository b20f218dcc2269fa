"""Spots the uses of frame[name] after a self-join, where classic and Connect part ways.

If one column reaches both sides of a join, classic cannot tell the right side's copy from the
left's: it raises, or takes the left one. Connect follows the frame, and would let such code pass.
The embedded engine does as classic does, so the gateway is told to keep such a frame from Spark.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence


class Lineage:
    """Where a frame's columns may have come from, judging by their names."""

    def __init__(self, frame_id: int, names: Iterable[str], parents: Sequence[Lineage]) -> None:
        self.id = frame_id
        self.parents = parents
        self.qualified: bool = any(parent.qualified for parent in parents)
        #: For each column, the frames in which it may have been made.
        self.makers: dict[str, frozenset[int]] = {}
        #: For each column that was on both sides of a join, the ids of the join and its right side.
        self.twins: dict[str, list[tuple[int, Lineage]]] = {}
        for name in map(str.lower, names):
            inherited = [parent.makers[name] for parent in parents if name in parent.makers]
            self.makers[name] = inherited[0].union(*inherited[1:]) if inherited else frozenset([frame_id])
        for parent in parents:
            for name, joins in parent.twins.items():
                self.twins[name] = list(dict.fromkeys(self.twins.get(name, []) + joins))

    def remake(self, names: Iterable[str]) -> None:
        """Notes that these columns are new, though they may have their parents' names."""
        self.makers.update((name.lower(), frozenset([self.id])) for name in names)

    def may_confuse(self, owner: Lineage, name: str) -> bool:
        """Returns whether owner[name] may be ambiguous in this frame."""
        return any(
            owner.id < join_id and right.descends_from(owner) for join_id, right in self.twins.get(name, ())
        )

    def descends_from(self, ancestor: Lineage) -> bool:
        pending, seen = [self], set()
        while pending:
            lineage = pending.pop()
            if lineage is ancestor:
                return True
            if lineage.id > ancestor.id and lineage.id not in seen:
                seen.add(lineage.id)
                pending.extend(lineage.parents)
        return False


def shared(left: Lineage, right: Lineage) -> list[str]:
    return [name for name, makers in left.makers.items() if makers & right.makers.get(name, frozenset())]
