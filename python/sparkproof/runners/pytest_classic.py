"""Gets a test's reports from classic PySpark."""

from __future__ import annotations

import sys
from typing import Any

import pytest

from sparkproof import history
from sparkproof.runners.process import ClassicProcess, Died, Surroundings


class Classic:
    def __init__(self, config: pytest.Config, surroundings: Surroundings) -> None:
        self._config, self._surroundings = config, surroundings
        self._process: ClassicProcess | None = None
        self._ran: set[str] = set()
        self._in_order: set[str] = set()  # files all of whose earlier tests it must run first
        self.used = False

    def collection(self) -> tuple[list[str], list[Any]]:
        """Returns the ids of the selected tests, and the reports of what could not be collected."""
        nodeids, reports = self._ask("collection")
        return nodeids, self._load(reports)

    def run(self, nodeid: str, following: str | None, earlier: list[str], retry: bool) -> list[Any]:
        """Runs a test, after those of the `earlier` ones that changed the session.

        With `retry`, a failure is tried again after all the earlier tests of its file.
        """
        self.used = True
        file = nodeid.partition("::")[0]
        neighbours = {each for each in earlier if each.partition("::")[0] == file}
        needed = history.influential_tests() | (neighbours if file in self._in_order else set())
        missing = [each for each in earlier if each in needed and each not in self._ran]
        for each, after in zip(missing, [*missing[1:], nodeid]):
            self._run(each, after)
        complete = self._ran.issuperset(neighbours)
        reports = self._run(nodeid, following)
        if complete or not retry or not any(report.failed for report in reports):
            return reports
        self.close()
        self._in_order.add(file)
        return self.run(nodeid, following, earlier, retry=False)

    def close(self) -> None:
        process, self._process = self._process, None
        self._ran.clear()
        if process is not None:
            process.close()

    def _run(self, nodeid: str, following: str | None) -> list[Any]:
        self._ran.add(nodeid)
        reports = self._load(self._ask((nodeid, following)))
        if not reports:
            raise Died("Classic PySpark collected no test with this id. Do ids change from run to run?")
        return reports

    def _ask(self, question: object) -> Any:
        if self._process is None:
            arguments = [str(argument) for argument in self._config.invocation_params.args]
            self._process = ClassicProcess(self._surroundings, "sparkproof.runners.pytest_server", arguments)
            self._ask("collection")
            self._process.output()  # its banner
        try:
            answer = self._process.ask(question)
        except BaseException:  # it died, or the user or a timeout interrupted
            self._process.kill()
            self._process = None
            self._ran.clear()
            raise
        if question != "collection" and self._config.getoption("capture", None) == "no":
            sys.stdout.write(self._process.output())
        return answer

    def _load(self, reports: list[dict[str, Any]]) -> list[Any]:
        hook = self._config.hook.pytest_report_from_serializable
        return [hook(config=self._config, data=data) for data in reports]
