"""The rule that all stand-ins obey: whatever was not foreseen needs classic PySpark."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Iterable
from types import FrameType, FunctionType
from typing import Any, NoReturn, TypeVar

import pyspark

from sparkproof import evidence
from sparkproof.client import SparkError

_Check = Callable[[Any], bool]
_Method = TypeVar("_Method")
_LIBRARY = (pyspark.__path__[0] + os.sep, os.path.dirname(os.path.dirname(__file__)) + os.sep)
_DECORATORS = frozenset(("wrapper", "wrapped"))

#: Makes the exception that classic would raise. `errors` sets it, being built on this module.
translate: Callable[[SparkError], BaseException] = lambda error: error  # noqa: E731


def call_site() -> tuple[FrameType, FrameType]:
    """Returns the frame of the PySpark function that the user called, and the user's own."""
    called = frame = sys._getframe(1)
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_LIBRARY):
        if frame.f_code.co_name not in _DECORATORS:
            called = frame
        frame = frame.f_back
    return called, frame


def unsupported(what: str) -> NoReturn:
    """Gives up, naming the user's call as well as the Java call that it led to."""
    code = call_site()[0].f_code
    name = getattr(code, "co_qualname", code.co_name)
    through_pyspark = code.co_filename.startswith(_LIBRARY[0]) and name not in what
    evidence.need_classic(f"{name} ({what})" if through_pyspark else what)


def require(condition: object, otherwise: str) -> None:
    if not condition:
        unsupported(otherwise)


def guarded(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """Checks arguments against annotations, as py4j does against Java's overloads.

    Spark's errors come out as on classic. Any other exception means that classic would have
    failed in its own way, or not at all.
    """
    parameters = function.__code__.co_varnames[: function.__code__.co_argcount]
    annotated = ((i, function.__annotations__.get(p)) for i, p in enumerate(parameters))
    checks = [(i, _check(text)) for i, text in annotated if text not in (None, "Any", "object")]

    @functools.wraps(function)
    def wrapper(*args: Any) -> Any:
        __tracebackhide__ = True
        try:
            if all(i >= len(args) or check(args[i]) for i, check in checks):
                return function(*args)
            problem = "with arguments of these types"
        except SparkError as error:
            raised = translate(error)
            raise raised from raised.__cause__
        except evidence.Refusal:
            raise
        except Exception as error:
            if hasattr(error, "raised_by_spark"):
                raise
            problem = f"with these arguments: {type(error).__name__}: {error}"
        unsupported(f"{name} {problem}")

    return wrapper


@functools.cache
def _check(annotation: str) -> _Check:
    if " | " in annotation:
        options = [_check(option) for option in annotation.split(" | ")]
        return lambda value: any(option(value) for option in options)
    if annotation.startswith("list["):
        element = _check(annotation[5:-1])
        return lambda value: isinstance(value, (list, tuple)) and all(map(element, value))
    if annotation == "Any":
        return lambda value: True
    if annotation in ("str", "float"):
        kind = str if annotation == "str" else float
        return lambda value: isinstance(value, kind)
    name = {"None": "NoneType"}.get(annotation, annotation.partition("[")[0])
    return lambda value: type(value).__name__ == name


class Java:
    """A Java object. Its public methods are guarded, unless they are marked `internal`."""

    def __init_subclass__(cls) -> None:
        for name, member in list(vars(cls).items()):
            public = not name.startswith("_") and not hasattr(member, "internal")
            if public and isinstance(member, FunctionType):
                # A trailing underscore frees a Java name that is a Python keyword.
                java_name = name.rstrip("_")
                setattr(cls, java_name, guarded(member, f"{cls.__name__}.{java_name}"))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return Missing(f"{type(self).__name__}.{name}")

    def __str__(self) -> str:
        return str(self.toString())

    def __reduce__(self) -> NoReturn:
        unsupported("copying or pickling a Java object")


def internal(method: _Method) -> _Method:
    """Marks a stand-in's method as one for other stand-ins, which Java does not have."""
    vars(method)["internal"] = True
    return method


class Missing:
    """A Java name with no stand-in. Like py4j, it lets anyone look, but nobody may use it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return Missing(f"{self._name}.{name}")

    def __call__(self, *args: object) -> NoReturn:
        unsupported(self._name)

    # It may name a static field, whose value we do not know.
    __str__ = __bool__ = __int__ = __iter__ = __getitem__ = __eq__ = __lt__ = __gt__ = __call__
    __reduce__ = __dir__ = __call__
    __hash__ = object.__hash__


class Record(Java):
    """An object that has only getters."""

    def __init__(self, **values: object) -> None:
        self._values = values

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("_values", ()):
            return lambda: self._values[name]
        return super().__getattr__(name)


class Option(Java):
    def __init__(self, value: object) -> None:
        self._value = value

    def isDefined(self) -> bool:
        return self._value is not None

    def get(self) -> object:
        require(self._value is not None, "Option.get of nothing")
        return self._value


class Iterator(Java):
    def __init__(self, values: Iterable[object]) -> None:
        self._rest = list(values)[::-1]

    def hasNext(self) -> bool:
        return bool(self._rest)

    def next(self) -> object:
        return self._rest.pop()
