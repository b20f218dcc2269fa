"""SparkContext, and the little of log4j that jobs use."""

from __future__ import annotations

import filecmp
import math
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any
from uuid import uuid4

import pyspark

from sparkproof import run
from sparkproof.history import History
from sparkproof.jvm.objects import Java, Record, internal, require, unsupported
from sparkproof.jvm.session import Session, Sessions
from sparkproof.jvm.settings import SparkConf
from sparkproof.jvm.udf import Broadcast, Workers

_LEVELS = ["ALL", "TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL", "OFF"]
# What the context itself would have to act on.
_JVM_SETTINGS = (
    "spark.files",
    "spark.archives",
    "spark.submit.pyFiles",
    "spark.plugins",
    "spark.extraListeners",
)
_JVM_SWITCHES = ("spark.python.profile", "spark.python.profile.memory", "spark.eventLog.enabled")


class Logger(Java):
    """It also serves as LogManager and as the Logger class."""

    def __init__(self, name: str = "root") -> None:
        self._name = name
        self._level: str | None = None

    def getLogger(self, name: str) -> Logger:
        return _loggers.setdefault(name, Logger(name))

    def getRootLogger(self) -> Logger:
        return _loggers["root"]

    def setLevel(self, level: Level) -> None:
        self._level = level.toString()

    def _log(self, level: str, message: str) -> None:
        threshold = self._level or _loggers["root"]._level or "WARN"
        if _LEVELS.index(level) >= _LEVELS.index(threshold):
            print(time.strftime("%y/%m/%d %H:%M:%S"), level, f"{self._name}: {message}", file=sys.__stderr__)

    def __getattr__(self, name: str) -> Any:
        if name.upper() in _LEVELS[1:-1] and name.islower():
            return lambda message: self._log(name.upper(), message)
        return super().__getattr__(name)


_loggers = {"root": Logger()}


class Level(Java):
    def __init__(self, name: str = "") -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        return Level(name) if name in _LEVELS else super().__getattr__(name)

    def toString(self) -> str:
        return self._name


def _ignored() -> Callable[..., None]:
    return lambda self, *arguments: None


class Context(Java):
    """Both the Java and the Scala context."""

    def __init__(
        self, conf: SparkConf, workers: Workers, defaults: dict[str, str], sessions: Sessions
    ) -> None:
        self.id, self.folder, self.session_defaults = uuid4().hex, workers.folder, defaults
        self._added = workers.added = tempfile.mkdtemp(prefix="files-", dir=run.FOLDER)
        self.environment = workers.environment(conf.settings)
        self.sessions: list[Session] = []
        self._registry = sessions
        self._stopped = False
        self._started = int(time.time() * 1000)
        self._conf = SparkConf({**conf.settings, "spark.app.id": self.applicationId()})
        settings = conf.settings
        for key in _JVM_SETTINGS:
            require(not settings.get(key), f"the setting {key}")
        for key in _JVM_SWITCHES:
            require(settings.get(key, "").lower() != "true", f"the setting {key}")
        threads = re.fullmatch(r"local(?:\[(\*|[1-9]\d*)(?:\s*,\s*\d+)?\])?", settings["spark.master"])
        if threads is None:
            unsupported(f"the master {settings['spark.master']}")
        cores = _cores() if threads[1] == "*" else int(threads[1] or 1)
        self._parallelism = int(settings.get("spark.default.parallelism", cores))
        self.history = History()
        sessions.last_context = self

    @internal
    def parser(self) -> Session:
        """Returns a session that can parse types, which needs only a context on classic."""
        return self._registry.current() or (self.sessions[0] if self.sessions else Session(self, {}))

    def sc(self) -> Context:
        return self

    def conf(self) -> SparkConf:
        return self._conf

    def version(self) -> str:
        return str(pyspark.__version__)

    def applicationId(self) -> str:
        return f"local-{self._started}"

    def startTime(self) -> int:
        return self._started

    def defaultParallelism(self) -> int:
        return self._parallelism

    def defaultMinPartitions(self) -> int:
        return min(self._parallelism, 2)

    def setLogLevel(self, level: str) -> None:
        require(level.upper() in _LEVELS, f"the log level {level!r}")
        _loggers["root"].setLevel(Level(level.upper()))

    def setCheckpointDir(self, path: str) -> None:
        require("://" not in path, "a checkpoint folder that is not local")
        os.makedirs(os.path.join(self.folder, path, str(uuid4())))

    def addFile(self, path: str, recursive: bool) -> None:
        source, copy = os.path.join(self.folder, path), os.path.join(self._added, os.path.basename(path))
        require(os.path.isfile(source), "adding what is not a local file")
        require(not os.path.exists(copy) or filecmp.cmp(source, copy), "adding two files of one name")
        shutil.copy(source, copy)

    def broadcast(self, value: Broadcast) -> Broadcast:
        return value

    # These label or cancel jobs, which nobody can see here, or register what no worker will use.
    setCallSite = setJobGroup = setJobDescription = cancelAllJobs = register = _ignored()

    def isStopped(self) -> bool:
        return self._stopped

    def stop(self) -> None:
        self._stopped = True
        self.history.stop()
        for session in self.sessions:
            session.client.close()
        self.sessions.clear()


def _cores() -> int:
    """Counts processors as the JVM does, within a container's quota."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        with open("/sys/fs/cgroup/cpu.max") as limits:
            quota, period = limits.read().split()
        return min(count, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):
        return count


class Utils(Java):
    def getLocalDir(self, conf: SparkConf) -> str:
        return run.FOLDER

    def createTempDir(self, parent: str, prefix: str) -> Record:
        return Record(getAbsolutePath=tempfile.mkdtemp(prefix=prefix, dir=parent))

    def exceptionString(self, error: Any) -> str:
        return str(error.toString())
