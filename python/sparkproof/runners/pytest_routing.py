"""Gives each test classic PySpark's reports in place of its own, where the evidence says so.

Reports are swapped as they are made, so the rest of pytest and its plugins see an ordinary run.
"""

from __future__ import annotations

import sys
from collections.abc import Generator
from typing import Any

import pytest

from sparkproof import evidence, history, run
from sparkproof.evidence import Evidence
from sparkproof.runners.memory import Memory
from sparkproof.runners.process import Died, Surroundings
from sparkproof.runners.pytest_classic import Classic

_Wrapper = Generator[None, Any, None]


class Stop(pytest.fail.Exception):  # type: ignore[name-defined,misc]
    """`except Exception` does not catch it, and pytest's fixtures survive it."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} needs classic PySpark", pytrace=False)


class ClassicItem(pytest.Item):
    """A test that could be collected only on classic PySpark."""

    def runtest(self) -> None:
        raise NotImplementedError

    def reportinfo(self) -> tuple[Any, None, str]:
        return self.path, None, self.name


class _Attempt:
    """One run of one test."""

    def __init__(self) -> None:
        self.evidence = Evidence()
        self.remembered = False
        self.refused = False
        self.in_phase = False
        self.muted_failure = False  # of a subtest
        self.reports: dict[str, Any] | None = None  # classic's, by phase
        self.why = ""


def _within(nodeid: str, collector: str) -> bool:
    return collector in ("", ".", nodeid) or nodeid.startswith((collector + "::", collector + "/"))


class Routing:
    def __init__(self, config: pytest.Config, surroundings: Surroundings) -> None:
        self._config = config
        self._classic = Classic(config, surroundings)
        self._memory = Memory(config.rootpath)
        self._collectors: list[tuple[str, Evidence]] = []
        self._fixtures: dict[tuple[str, str], Evidence] = {}
        self._made: dict[object, list[history.History]] = {}  # the contexts of each fixture
        self._earlier: list[str] = []  # the tests run so far
        self._following: str | None = None
        self._attempt = _Attempt()
        self._adopted = False

    # Collection.

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> _Wrapper:
        evidence.stop = Stop
        self._note_collector("", evidence.take())
        outcome = yield
        if self._adopted and outcome.excinfo and issubclass(outcome.excinfo[0], pytest.UsageError):
            outcome.force_result(True)  # a test named on the command line was found only on classic
            session.testscollected = len(session.items)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> _Wrapper:
        outer = evidence.take()
        outcome = yield
        found, evidence.current = evidence.take(), outer
        report = outcome.get_result()
        self._note_collector(collector.nodeid, found)
        if found.need or (found.doubt and report.failed):
            obstacle = run.classic_obstacle(found.need or "")
            if obstacle is None:
                found.need = found.need or found.doubt
                report.outcome, report.longrepr, report.result = "passed", None, []
            elif found.need:
                run.record("blocked", text=obstacle)
                report.outcome, report.longrepr, report.result = "failed", obstacle, []

    def _note_collector(self, nodeid: str, found: Evidence) -> None:
        if found.need or found.doubt or found.refusal:
            self._collectors.append((nodeid, found))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> _Wrapper:
        needy = [nodeid for nodeid, found in self._collectors if found.need]
        if needy and run.classic_obstacle("") is None:
            self._adopt(session, needy)
        yield

    def _adopt(self, session: pytest.Session, needy: list[str]) -> None:
        """Takes the tests of these collectors from classic, and the order of all."""
        try:
            nodeids, reports = self._classic.collection()
        except Died as error:
            nodeids, reports = [], [pytest.CollectReport(needy[0], "failed", str(error), [])]
        adopted: dict[str, pytest.Item] = {}
        for nodeid in nodeids:
            # pytest collects nothing at all if a test named on the command line is among the needy.
            if not session.items or any(_within(nodeid, collector) for collector in needy):
                file, _, name = nodeid.partition("::")
                path = self._config.rootpath / file
                adopted[nodeid] = ClassicItem.from_parent(
                    session, name=name or file, nodeid=nodeid, path=path
                )
        place = {nodeid: i for i, nodeid in enumerate(nodeids)}
        own = [item for item in session.items if item.nodeid not in adopted]
        session.items[:] = sorted(
            [*own, *adopted.values()], key=lambda item: place.get(item.nodeid, len(place))
        )
        self._adopted = bool(adopted)
        reports = [report for report in reports if any(_within(report.nodeid, each) for each in needy)]
        for report in [*reports, pytest.CollectReport(needy[0], "passed", None, list(adopted.values()))]:
            session.ihook.pytest_collectreport(report=report)

    # Gathering evidence.

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> _Wrapper:
        outer, contexts = evidence.take(), list(history.histories)
        yield
        self._made[fixturedef] = [each for each in history.histories if each not in contexts]
        for context in self._made[fixturedef]:
            context.owned = True
        found = evidence.take()
        key = (fixturedef.argname, fixturedef.baseid)
        if fixturedef.scope != "function" and (found.need or found.doubt or found.refusal):
            self._fixtures[key] = found
        else:
            self._fixtures.pop(key, None)
        outer.add(found)
        evidence.current = outer

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        for context in self._made.pop(fixturedef, ()):
            context.disown()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> _Wrapper:
        evidence.test, self._following = item.nodeid, nextitem.nodeid if nextitem else None
        yield
        evidence.test = ""
        found = self._attempt.evidence
        if found.need and self._attempt.reports and not self._attempt.remembered:
            self._memory.remember(item.nodeid, found.need, [str(item.path), *found.files])
        self._earlier.append(item.nodeid)

    @pytest.hookimpl(hookwrapper=True, specname="pytest_runtest_setup")
    def pytest_runtest_setup_watch(self, item: pytest.Item) -> _Wrapper:
        self._attempt = attempt = _Attempt()
        for collector, found in self._collectors:
            if _within(item.nodeid, collector):
                attempt.evidence.add(found)
        if isinstance(item, ClassicItem):
            attempt.evidence.need = attempt.evidence.need or "collecting another of the tests named"
        need = self._memory.recall(item.nodeid)
        if need and run.classic_obstacle(need) is None:
            attempt.evidence.need, attempt.remembered = need, True
        yield from self._watch(item)

    @pytest.hookimpl(hookwrapper=True, specname="pytest_runtest_call")
    def pytest_runtest_call_watch(self, item: pytest.Item) -> _Wrapper:
        yield from self._watch(item)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> _Wrapper:
        yield from self._watch(item)

    def _watch(self, item: pytest.Item) -> _Wrapper:
        """Counts only what happens inside a phase: pytest itself reads errors when it reports them."""
        evidence.take()
        self._attempt.in_phase = True
        yield
        self._attempt.in_phase = False
        self._attempt.evidence.add(evidence.take())
        if self._fixtures:
            names = getattr(getattr(item, "_request", None) or item, "fixturenames", ())
            for (name, collector), found in self._fixtures.items():
                if name in names and _within(item.nodeid, collector):
                    self._attempt.evidence.add(found)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self) -> None:
        if self._attempt.evidence.need:
            raise Stop(self._attempt.evidence.need)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self) -> None:
        if self._attempt.reports is not None:
            raise Stop(self._attempt.why)

    # Verdicts.

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> _Wrapper:
        attempt = self._attempt
        if attempt.in_phase:  # a subtest's report, made while the test is still running
            attempt.evidence.add(evidence.take())
        outcome = yield
        report = outcome.get_result()
        if attempt.in_phase:
            evidence.take()
            suspect = attempt.evidence.need or attempt.evidence.doubt
            if report.failed and suspect and run.classic_obstacle(suspect) is None:
                attempt.muted_failure, report.outcome, report.longrepr = True, "passed", None
            return
        late = attempt.reports is None and report.when != "setup"
        if attempt.reports is None:
            self._judge(item, report)
        if attempt.reports is not None:
            call.excinfo = None
            outcome.force_result(self._classic_report(report, late))

    def _judge(self, item: pytest.Item, report: Any) -> None:
        attempt, found = self._attempt, self._attempt.evidence
        if attempt.refused:
            return
        if found.need:
            obstacle = run.classic_obstacle(found.need)
            if obstacle is None:
                self._rerun(item, found.need, retry=True)
                return
            run.record("blocked", text=obstacle)
            found.refusal = obstacle
        if found.refusal:
            if found.need or not report.failed:
                report.outcome, report.longrepr = "failed", found.refusal
                vars(report).pop("wasxfail", None)
            attempt.refused = True
            return
        failed = report.failed or attempt.muted_failure or (report.skipped and hasattr(report, "wasxfail"))
        doubt = found.doubt or (self._classic.used and "it may depend on a test that ran on classic")
        if failed and doubt:
            obstacle = run.classic_obstacle("confirming it")
            if obstacle is None:
                self._announce(report, doubt)
                self._rerun(item, f"confirming a failure: {doubt}", retry=False)
            elif report.failed:
                report.sections.append(("sparkproof", f"This failure may be ours: {doubt}.\n{obstacle}."))

    def _announce(self, report: Any, doubt: str) -> None:
        if not report.failed:
            return
        crash = getattr(report.longrepr, "reprcrash", None) or report.longreprtext
        text = (
            f"\nFAILED {report.nodeid}\n{crash}\nsparkproof: confirming on classic PySpark, because {doubt}\n"
        )
        terminal = self._config.pluginmanager.get_plugin("terminalreporter")
        if terminal is None or hasattr(self._config, "workerinput"):
            print(text, file=sys.stderr, flush=True)
        else:
            terminal.write(text, flush=True)

    def _rerun(self, item: pytest.Item, why: str, retry: bool) -> None:
        attempt = self._attempt
        attempt.why, attempt.reports = why, {}
        if hasattr(item.ihook, "pytest_timeout_cancel_timer"):  # the other process has its own
            item.ihook.pytest_timeout_cancel_timer(item=item)
        try:
            reports = self._classic.run(item.nodeid, self._following, self._earlier, retry)
        except Died as error:
            reports = [pytest.TestReport(item.nodeid, item.location, {}, "failed", str(error), "setup")]
        for report in reports:
            report.nodeid, report.sparkproof_classic = item.nodeid, why
            if type(report) is pytest.TestReport:
                attempt.reports[report.when] = report
            else:
                item.ihook.pytest_runtest_logreport(report=report)

    def _classic_report(self, own: Any, late: bool) -> Any:
        """`late` says that pytest has already logged our own reports of the earlier phases."""
        reports = self._attempt.reports or {}
        phases = ["setup", "call", "teardown"]
        for phase in phases[: phases.index(own.when)] if late else ():
            if phase in reports and (
                reports[phase].failed or (reports[phase].skipped and own.when == "call")
            ):
                if own.when == "teardown":
                    reports[phase].when = "teardown"
                return reports[phase]
        if own.when in reports:
            return reports[own.when]
        own.outcome, own.longrepr = "passed", None
        return own

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtestloop(self) -> _Wrapper:
        yield
        self._classic.close()  # before plugins such as pytest-cov gather its files

    def pytest_unconfigure(self) -> None:
        self._classic.close()
