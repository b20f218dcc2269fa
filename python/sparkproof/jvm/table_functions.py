"""Functions that give a frame: spark.tvf, and Python's table functions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sparkproof.jvm import datatypes
from sparkproof.jvm.column import Column, nodes
from sparkproof.jvm.frame import Frame
from sparkproof.jvm.objects import Java, guarded
from sparkproof.jvm.udf import PythonFunction
from sparkproof.messages import Node

if TYPE_CHECKING:
    from sparkproof.jvm.session import Session

_BUILT_IN = frozenset(
    [
        "collations",
        "explode",
        "explode_outer",
        "inline",
        "inline_outer",
        "json_tuple",
        "posexplode",
        "posexplode_outer",
        "sql_keywords",
        "stack",
        "variant_explode",
        "variant_explode_outer",
    ]
)


class TableValuedFunction(Java):
    def __init__(self, session: Session) -> None:
        self._session = session

    def __getattr__(self, name: str) -> Any:
        def invoke(*given: Any) -> Frame:
            arguments = [a for each in given for a in (each if isinstance(each, list) else [each])]
            function = {"function_name": name, "arguments": nodes(arguments)}
            return Frame(self._session, {"unresolved_table_valued_function": function}, columns=arguments)

        return guarded(invoke, name) if name in _BUILT_IN else super().__getattr__(name)


class UserDefinedPythonTableFunction(Java):
    def __init__(self, name: str, function: PythonFunction, *rest: Any) -> None:
        *result, kind, deterministic = rest  # a class with analyze() has no fixed result type
        udtf = {**function._fields, "eval_type": kind}
        udtf["return_type"] = datatypes.to_message(result[0].json()) if result else None
        self.message: Node = {"function_name": name, "deterministic": deterministic, "python_udtf": udtf}

    def apply(self, session: Session, arguments: list[Column]) -> Frame:
        function = {**self.message, "arguments": nodes(arguments)}
        return Frame(session, {"common_inline_user_defined_table_function": function}, columns=arguments)
