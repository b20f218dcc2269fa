"""The classic process's side: pytest with the user's arguments, running only what it is asked to."""

from __future__ import annotations

import os
import pickle
import sys
from collections.abc import Iterator
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from sparkproof import run
from sparkproof.runners.process import Link


def serve(link: Link, arguments: list[str]) -> None:
    # pytest-cov in the first process combines every file that is named like its own.
    os.environ["COVERAGE_FILE"] = f"{os.environ.get('COVERAGE_FILE', '.coverage')}.classic{os.getpid()}"
    pytest.main(arguments, plugins=[_Server(link)])


class _Server:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._reports: list[Any] = []
        self._collection: list[Any] = []

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Iterator[None]:
        """Turns off what belongs to the first process: its workers, its files and its terminal."""
        own = run.path(f"tmp-{os.getpid()}")
        vars(config.option).update(numprocesses=0, dist="no", tx=[], looponfail=False, maxfail=0)
        vars(config.option).update(xmlpath=None, log_file=os.devnull, basetemp=own, cacheclear=False)
        vars(config.option).update(usepdb=False, trace=False, stepwise=False)
        yield

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._collection.append(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._reports.append(report)  # of subtests: the protocol below logs nothing

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        """Runs inside the hook's wrappers, which apply warning filters and timeouts."""
        phases = runtestprotocol(item, log=False, nextitem=nextitem)
        self._reports += phases
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        items = {item.nodeid: item for item in session.items}

        def find(nodeid: str) -> pytest.Item | None:
            return items.get(nodeid) or items.get(nodeid.rpartition("@")[0])  # xdist adds @group

        for question in self._link:
            if question == "collection":
                self._link.send((list(items), self._serialize(session.config, self._collection)))
                continue
            nodeid, following = question
            self._reports = []
            item = find(nodeid)
            if item is not None:
                # The last test's teardown prepared for one that may have run elsewhere.
                session._setupstate.teardown_exact(item)
                successor: Any = following and (find(following) or item.parent)
                item.ihook.pytest_runtest_protocol(item=item, nextitem=successor)
            for report in self._reports:  # this is where pytest fails a test for its subtests
                session.config.hook.pytest_report_teststatus(report=report, config=session.config)
            sys.stdout.flush()
            self._link.send(self._serialize(session.config, self._reports))
        return True

    def _serialize(self, config: pytest.Config, reports: list[Any]) -> list[dict[str, Any]]:
        serialized = [config.hook.pytest_report_to_serializable(config=config, report=r) for r in reports]
        return [{key: value for key, value in each.items() if _travels(value)} for each in serialized]


def _travels(value: object) -> bool:
    """Plugins and tests attach what they like to a report."""
    try:
        pickle.dumps(value)
    except Exception:
        return False
    return True
