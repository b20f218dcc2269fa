"""Which tests have changed the Spark that later tests get.

A test that is rerun on classic alone might pass only because it missed those changes.
"""

from __future__ import annotations

from sparkproof import evidence


class History:
    """Of one SparkContext."""

    def __init__(self) -> None:
        self._creator = evidence.test
        self._changers: dict[str, str] = {}  # the last test to change each thing
        self._stopped = False
        self.owned = False  # by a fixture, which may hand it out even after it has stopped
        histories.append(self)

    def change(self, what: str) -> None:
        self._changers[what] = evidence.test

    def stop(self) -> None:
        self._stopped = True
        self.change("whether it runs")
        if evidence.test == self._creator and not self.owned:
            self.disown()

    def disown(self) -> None:
        """Notes that whoever made the context is done with it."""
        if self._stopped and self in histories:
            histories.remove(self)


histories: list[History] = []


def influential_tests() -> set[str]:
    """A change is to the context that its creator made, so that test counts too."""
    return {
        test for each in histories if each._changers for test in (each._creator, *each._changers.values())
    }
