"""The pytest plugin's entry point. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
import subprocess
import sys
from typing import Any

import pytest

from sparkproof import evidence, run, startup
from sparkproof.runners.process import Surroundings
from sparkproof.runners.pytest_routing import Routing, Stop

# A pytest that a test starts, in this process or another, is that test's own business.
_outermost = run.PARENT_INBOX is None
_active: pytest.Config | None = None
_surroundings: Surroundings


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Any:
    global _active, _surroundings
    startup.offer_plugin(False)
    if _active is None:
        _active, _surroundings = early_config, Surroundings()
        early_config.add_cleanup(_deactivate)
        if run.ON_CLASSIC:
            os.environ.setdefault(run.PARENT, os.devnull)
        elif "PYTEST_XDIST_WORKER" in os.environ:
            evidence.supervise(Stop)
        else:
            evidence.supervise(_StartOver(early_config))
    yield


def _deactivate() -> None:
    global _active
    _active = evidence.stop = None
    if _outermost:
        os.environ.pop(run.PARENT, None)
    startup.offer_plugin(True)  # for another pytest.main()


def pytest_configure(config: pytest.Config) -> None:
    if config is not _active:
        return
    if _outermost and not hasattr(config, "workerinput"):
        config.pluginmanager.register(_Journal(), "sparkproof-journal")
    if not run.ON_CLASSIC:
        config.pluginmanager.register(Routing(config, _surroundings), "sparkproof-routing")


class _StartOver:
    """Hands the whole run to classic PySpark, if it is needed before collection has begun."""

    def __init__(self, config: pytest.Config) -> None:
        self._arguments = [str(argument) for argument in config.invocation_params.args]
        self._streams = [os.dup(descriptor) for descriptor in range(3)]  # before pytest captures them
        config.add_cleanup(self._close)

    def _close(self) -> None:
        for descriptor in self._streams:
            os.close(descriptor)

    def __call__(self, what: str) -> BaseException:
        obstacle = run.classic_obstacle(what)
        if obstacle is not None:
            run.record("blocked", text=obstacle)
            return evidence.Refusal(obstacle)
        run.record("classic", text=f"{what}, before any test was collected")
        program = "import sys; sys.path[:] = %r; import pytest; sys.exit(pytest.console_main())"
        status = subprocess.call(
            [sys.executable, "-c", program % _surroundings.path, *self._arguments],
            cwd=_surroundings.folder,
            env=_surroundings.environment,
            stdin=self._streams[0],
            stdout=self._streams[1],
            stderr=self._streams[2],
        )
        os._exit(status)


class _Journal:
    """Tells `sparkproof test` the verdicts."""

    def __init__(self) -> None:
        self._reports: dict[str, list[Any]] = {}

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._record([report])

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._reports.setdefault(report.nodeid, []).append(report)
        if report.when not in ("setup", "call"):  # teardown, or xdist's word that a worker crashed
            self._record(self._reports.pop(report.nodeid))

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._root = session.config.rootpath

    def pytest_unconfigure(self) -> None:
        if hasattr(self, "_session"):
            run.record("pytest", status=int(self._session.exitstatus))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._session = session  # other plugins may yet change its status

    def _record(self, reports: list[Any]) -> None:
        skips = [report for report in reports if report.skipped and not hasattr(report, "context")]
        decisive = next((report for report in reports if report.failed), skips[0] if skips else reports[0])
        file, line, _ = decisive.location or (decisive.fspath, None, "")
        run.record(
            "test",
            test=decisive.nodeid,
            file=str(self._root / file),
            line=0 if line is None else line + 1,
            outcome="failed" if decisive.failed else "skipped" if skips else "passed",
            seconds=sum(getattr(report, "duration", 0) for report in reports),
            text=_explanation(decisive),
            classic=next((r.sparkproof_classic for r in reports if hasattr(r, "sparkproof_classic")), ""),
        )


def _explanation(report: Any) -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2])
    return str(report.longreprtext) if report.longrepr else ""
