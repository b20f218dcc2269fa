"""Decides, at the moment when PySpark would start its JVM, what it gets."""

from __future__ import annotations

import contextlib
import gc
import os
import re
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

import pyspark

from sparkproof import evidence, run

_OLDEST = 4  # older lines build columns and sessions through other Java calls
# These are sure to need the JVM. A test is rerun when it does, but a script would have to stop.
_JVM_LIBRARIES = ("pyspark.ml", "pyspark.mllib", "pyspark.pandas", "pyspark.streaming", "delta")
_JVM_FEATURES = re.compile(rb"\b(readStream|Observation|mergeInto)\b")


def install() -> None:
    """Takes over PySpark's one way of starting a JVM. pyspark has just been imported."""
    context: Any = sys.modules.get("pyspark.context")
    if context is None:  # the pyspark-client package, which has no classic mode
        os.environ.setdefault("SPARK_REMOTE", run.URL)
        return
    launch_jvm = context.launch_gateway

    def launch_gateway(conf: Any = None, *args: Any, **kwargs: Any) -> Any:
        return _launch(conf, lambda conf: launch_jvm(conf, *args, **kwargs))

    context.launch_gateway = launch_gateway
    if run.PARENT not in os.environ and "unittest" in sys.modules:
        from sparkproof.runners import unit

        unit.install()


def _launch(conf: Any, launch_jvm: Callable[[Any], Any]) -> Any:
    if "SPARK_LOCAL_REMOTE" in os.environ or "PYSPARK_GATEWAY_PORT" in os.environ:
        return launch_jvm(conf)  # the user's own .remote("local"), or spark-submit's JVM
    if not run.ON_CLASSIC:
        with _without_garbage_collection():
            reason = _reason_for_classic()
        if reason is None:
            from sparkproof.jvm import gateway

            return gateway.start(dict(conf.getAll()) if conf else {})
        obstacle = run.classic_obstacle(reason)
        if obstacle is not None:
            evidence.refuse(obstacle)
        run.record("classic", text=reason)
    # Otherwise workers get the python3 on PATH, though we may have found one that is not activated.
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    conf = conf or pyspark.SparkConf()
    for key, value in run.CONF.items():
        conf.setIfMissing(key, value)
    return launch_jvm(conf)


@contextlib.contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Imports make no garbage, yet searching their objects for it takes a fifth of a short run."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if evidence.stop is not None:  # a script's objects may rely on being finalized
            gc.freeze()
        if enabled:
            gc.enable()


def _reason_for_classic() -> str | None:
    version = pyspark.__version__
    if int(version.split(".")[0]) < _OLDEST:
        return f"pyspark {version} (sparkproof speeds up 4.0 and later)"
    feature = _feature_of_script() if evidence.stop is None else None
    if feature and run.classic_obstacle(feature) is None:
        return f"a script that uses {feature}"
    try:
        import_module("sparkproof.client")
        import_module("pyarrow")
    except Exception as error:  # protobuf has its own exception for a version that is too old
        return f'{error} (to fix: pip install "pyspark[connect]=={version}")'
    return None


def _feature_of_script() -> str | None:
    for name in _JVM_LIBRARIES:
        if name in sys.modules:
            return name
    with contextlib.suppress(OSError), open(getattr(sys.modules["__main__"], "__file__", ""), "rb") as script:
        found = _JVM_FEATURES.search(script.read())
        return found[0].decode() if found else None
    return None
