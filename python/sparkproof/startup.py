"""Waits for pyspark or pytest to be imported. Every Python process pays for this file."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

PLUGIN = "sparkproof.runners.plugin"


def find_after(name: str, hiding: str) -> ModuleSpec | None:
    """Finds the module that Python would import if the file `hiding` were not there."""
    folder = os.path.dirname(hiding)
    rest = sys.path[sys.path.index(folder) + 1 :] if folder in sys.path else []
    return PathFinder.find_spec(name, [entry for entry in rest if entry != folder])


def watch() -> None:
    """Starts waiting, in a process that `sparkproof test` started."""
    if "SPARKPROOF_RUN" in os.environ and _watcher not in sys.meta_path:
        sys.meta_path.insert(0, _watcher)


def offer_plugin(offered: bool) -> None:
    """Names our plugin in PYTEST_PLUGINS, only for as long as pytest takes to read it.

    A child process with another PYTHONPATH could not import the plugin.
    """
    names = [n for n in os.environ.pop("PYTEST_PLUGINS", "").split(",") if n and n != PLUGIN]
    if offered:
        names.append(PLUGIN)
    if names:
        os.environ["PYTEST_PLUGINS"] = ",".join(names)


def _hide_endpoint() -> None:
    """SPARK_REMOTE is for other languages' clients. PySpark would leave classic mode for it."""
    ours = os.environ.get("SPARK_REMOTE", "") == os.environ.get("SPARKPROOF_URL")
    if ours and "SPARK_CONNECT_MODE_ENABLED" not in os.environ:
        del os.environ["SPARK_REMOTE"]


class _Watcher:
    """An import finder that finds nothing itself."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name == "_pytest":
            _hide_endpoint()
            offer_plugin(True)
        if name != "pyspark":
            return None
        _hide_endpoint()
        for finder in sys.meta_path:
            if finder is not self and hasattr(finder, "find_spec"):
                spec = finder.find_spec(name, None)
                if spec is not None:
                    _install_after_loading(spec.loader)
                    return spec
        return None


_watcher = _Watcher()


def _keep_bytecode() -> None:
    """PYTHONDONTWRITEBYTECODE keeps a project tidy. The shim's folder is our own cache."""
    if sys.dont_write_bytecode and __spec__.cached and not os.path.exists(__spec__.cached):
        import compileall

        compileall.compile_dir(os.path.dirname(os.path.dirname(__file__)), quiet=2)


def _install_after_loading(loader: object) -> None:
    load = getattr(loader, "exec_module", None)
    if load is None:
        return

    def exec_module(module: object) -> None:
        vars(loader).pop("exec_module", None)  # a zip file's loader also serves its other modules
        load(module)
        _keep_bytecode()
        from sparkproof import launch

        launch.install()

    vars(loader)["exec_module"] = exec_module
