"""spark.catalog."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from sparkproof.jvm import datatypes
from sparkproof.jvm.frame import Frame, level_message
from sparkproof.jvm.objects import Iterator, Java, Record, require
from sparkproof.jvm.results import Answer

if TYPE_CHECKING:
    from sparkproof.jvm.session import Session

_Shape = Callable[[list[Any]], Any]


def _value(rows: list[Any]) -> Any:
    return rows[0][0]


def _nothing(rows: list[Any]) -> None:
    return None


def _record(rows: list[Any]) -> Record:
    return Record(**rows[0].asDict())


def _listing(rows: list[Any]) -> Record:
    return Record(toLocalIterator=Iterator(_record([row]) for row in rows))


def _method(kind: str, shape: _Shape, *overloads: str) -> Callable[..., Any]:
    """Each overload names the message's fields that its arguments fill."""
    fields = {len(overload.split()): overload.split() for overload in overloads or [""]}

    def method(self: Catalog, *arguments: Any) -> Any:
        require(all(isinstance(argument, str) for argument in arguments), "a name that is not a string")
        return shape(self._ask(kind, dict(zip(fields[len(arguments)], arguments))))

    return method


class Catalog(Java):
    def __init__(self, session: Session) -> None:
        self._session = session

    def _ask(self, kind: str, request: dict[str, Any]) -> list[Any]:
        if kind.startswith("set_"):
            self._session.sparkContext().history.change(kind)
        return Answer(self._session, {"catalog": {kind: request}}).rows()

    currentCatalog = _method("current_catalog", _value)
    setCurrentCatalog = _method("set_current_catalog", _nothing, "catalog_name")
    listCatalogs = _method("list_catalogs", _listing, "", "pattern")

    currentDatabase = _method("current_database", _value)
    setCurrentDatabase = _method("set_current_database", _nothing, "db_name")
    listDatabases = _method("list_databases", _listing, "", "pattern")
    getDatabase = _method("get_database", _record, "db_name")
    databaseExists = _method("database_exists", _value, "db_name")

    listTables = _method("list_tables", _listing, "db_name", "db_name pattern")
    getTable = _method("get_table", _record, "table_name")
    tableExists = _method("table_exists", _value, "table_name", "db_name table_name")
    listColumns = _method("list_columns", _listing, "table_name", "db_name table_name")
    dropTempView = _method("drop_temp_view", _value, "view_name")
    dropGlobalTempView = _method("drop_global_temp_view", _value, "view_name")
    refreshTable = _method("refresh_table", _nothing, "table_name")
    recoverPartitions = _method("recover_partitions", _nothing, "table_name")

    listFunctions = _method("list_functions", _listing, "db_name", "db_name pattern")
    getFunction = _method("get_function", _record, "function_name")
    functionExists = _method("function_exists", _value, "function_name", "db_name function_name")

    isCached = _method("is_cached", _value, "table_name")
    uncacheTable = _method("uncache_table", _nothing, "table_name")
    clearCache = _method("clear_cache", _nothing)

    def cacheTable(self, name: str, level: Record | None = None) -> None:
        self._ask("cache_table", {"table_name": name, "storage_level": level_message(level)})

    def createTable(self, name: str, source: str, *rest: Any) -> Frame:
        *schema, description, options = rest
        table = {"table_name": name, "source": source, "description": description, "options": options}
        self._ask(
            "create_table", {**table, "schema": datatypes.to_message(schema[0].json()) if schema else None}
        )
        return self._session.table(name)
