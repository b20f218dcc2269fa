"""unittest's own runner: the same rules as under pytest, one test at a time."""

from __future__ import annotations

import contextlib
import os
import sys
import time
import traceback
import unittest
from collections.abc import Iterator
from typing import Any

from sparkproof import evidence, run
from sparkproof.evidence import Evidence, NeedsClassic
from sparkproof.runners.process import ClassicProcess, Died, Link, Surroundings

_Call = tuple[str, tuple[Any, ...]]  # a method of TestResult, and its arguments after the test
_FAILURES = ("addError", "addFailure", "addUnexpectedSuccess")


def install() -> None:
    runner: Any = unittest.TextTestRunner
    run_tests, surroundings = runner.run, Surroundings()

    def run_routed(self: Any, test: Any) -> Any:
        if run.PARENT in os.environ:
            return run_tests(self, test)
        with _Routing(surroundings).installed():
            return run_tests(self, test)

    runner.run = run_routed


class _Held:
    """A TestResult that keeps a test's outcome back, until we know whether it stands."""

    def __init__(self) -> None:
        self.calls: list[_Call] = []
        self.failfast = False

    def __getattr__(self, name: str) -> Any:
        if name.startswith("add"):
            return lambda test, *arguments: self.calls.append((name, arguments))
        if name in ("startTest", "stopTest"):
            return lambda test: None
        raise AttributeError(name)


def _problem(calls: list[_Call], names: tuple[str, ...] = _FAILURES) -> str | None:
    for name, arguments in calls:
        if name in names or (name == "addSubTest" and arguments[1] is not None):
            return "".join(traceback.format_exception(*arguments[-1])) if arguments else name
    return None


def _failure(text: str, method: str = "addFailure") -> _Call:
    return method, ((AssertionError, AssertionError(text), None),)


class _Routing:
    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings
        self._process: ClassicProcess | None = None
        self._shared: dict[object, Evidence] = {}  # by class, or by the name of a module
        self._run = unittest.TestCase.run

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        suite: Any = unittest.TestSuite
        replacements = [(unittest.TestCase, "run", lambda test, result=None: self._route(test, result))]
        for name in ("_handleClassSetUp", "_handleModuleFixture", "_tearDownPreviousClass"):
            replacements.append((suite, name, self._watched(name, getattr(suite, name))))
        originals = [(owner, name, getattr(owner, name)) for owner, name, _ in replacements]
        for replacement in replacements:
            setattr(*replacement)
        evidence.supervise(lambda what: NeedsClassic(f"{what} needs classic PySpark"))
        try:
            yield
        finally:
            evidence.stop = None
            os.environ.pop(run.PARENT, None)
            for original in originals:
                setattr(*original)
            if self._process is not None:
                self._process.close()

    def _watched(self, name: str, prepare: Any) -> Any:
        def watched(suite: Any, test: Any, result: Any) -> None:
            with contextlib.suppress(NeedsClassic):
                prepare(suite, test, result)
            owner = type(test).__module__ if name == "_handleModuleFixture" else type(test)
            self._shared.setdefault(owner, Evidence()).add(evidence.take())

        return watched

    def _route(self, test: unittest.TestCase, result: Any) -> Any:
        if result is None:
            return self._run(test)
        started, found, held = time.perf_counter(), Evidence(), _Held()
        for owner in (type(test), type(test).__module__):
            found.add(self._shared.get(owner, Evidence()))
        result.startTest(test)
        try:
            evidence.test = test.id()
            if not found.need:
                self._run(test, held)  # type: ignore[arg-type]
            found.add(evidence.take())
            calls, classic = self._judge(test, found, held.calls)
            for name, arguments in calls:
                getattr(result, name, lambda *arguments: None)(test, *arguments)
        finally:
            result.stopTest(test)
        text = _problem(calls)
        skipped = any(name in ("addSkip", "addExpectedFailure") for name, _ in calls)
        run.record(
            "test",
            test=test.id(),
            file=getattr(sys.modules.get(type(test).__module__), "__file__", ""),
            outcome="failed" if text else "skipped" if skipped else "passed",
            seconds=time.perf_counter() - started,
            text=text or "",
            classic=classic,
        )
        evidence.take()  # reporting an error reads its text
        return result

    def _judge(self, test: unittest.TestCase, found: Evidence, calls: list[_Call]) -> tuple[list[_Call], str]:
        failed = _problem(calls, (*_FAILURES, "addExpectedFailure"))
        if found.refusal and not found.need:
            return calls if _problem(calls) else [_failure(found.refusal)], ""
        why = found.need or (failed and found.doubt and f"confirming a failure: {found.doubt}")
        if not why:
            return calls, ""
        obstacle = run.classic_obstacle(why)
        if type(test).__module__ == "__main__":
            obstacle = obstacle or f"{why} needs classic PySpark. Run these tests with python -m unittest"
        if obstacle is not None:
            if found.need:
                run.record("blocked", text=obstacle)
            return [_failure(obstacle)] if found.need else calls, ""
        if not found.need:
            print(f"\nFAILED {test.id()}\n{failed}sparkproof: {why}", file=sys.__stderr__, flush=True)
        try:
            self._process = self._process or ClassicProcess(self._surroundings, __name__)
            method, text = self._process.ask(test.id())
        except Died as error:
            self._process, method, text = None, "addError", str(error)
        if method in ("addSuccess", "addUnexpectedSuccess", "addSkip"):
            return [(method, (text,) if method == "addSkip" else ())], why
        return [_failure(text, method)], why


def serve(link: Link) -> None:
    """The classic process's side."""
    for name in link:
        result = unittest.TestResult()
        unittest.defaultTestLoader.loadTestsFromName(name).run(result)
        outcomes = {
            "addError": result.errors,
            "addFailure": result.failures,
            "addExpectedFailure": result.expectedFailures,
            "addSkip": result.skipped,
            "addUnexpectedSuccess": [(test, "") for test in result.unexpectedSuccesses],
        }
        link.send(
            next(((method, found[0][1]) for method, found in outcomes.items() if found), ("addSuccess", ""))
        )
