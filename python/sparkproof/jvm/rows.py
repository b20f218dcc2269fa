"""Rows to and from Arrow, in the internal form that PySpark's types exchange with the JVM.

Arrays are put together from buffers because pyarrow's own converter imports pandas.
"""

from __future__ import annotations

import array
import decimal
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import types

from sparkproof import evidence
from sparkproof.jvm import hashing
from sparkproof.jvm.objects import require, unsupported

_Convert = Callable[[Any], Any]

# Each type's Arrow type, the Python type of its internal values, and their array module code.
_FIXED: dict[type, tuple[Any, type, str]] = {
    types.ByteType: (pa.int8(), int, "b"),
    types.ShortType: (pa.int16(), int, "h"),
    types.IntegerType: (pa.int32(), int, "i"),
    types.LongType: (pa.int64(), int, "q"),
    types.FloatType: (pa.float32(), float, "f"),
    types.DoubleType: (pa.float64(), float, "d"),
    types.DateType: (pa.date32(), int, "i"),
    types.TimestampType: (pa.timestamp("us", "UTC"), int, "q"),
    types.TimestampNTZType: (pa.timestamp("us"), int, "q"),
    types.DayTimeIntervalType: (pa.duration("us"), int, "q"),
}
_ROUNDING = decimal.Context(prec=100, rounding=decimal.ROUND_HALF_UP)


def encode(rows: Sequence[Any], schema: Any) -> bytes:
    """Returns an IPC stream. A value that the JVM would drop, wrap or reject needs classic."""
    require(schema.fields and None not in rows, "a row that has no columns, or is None")
    fields, columns = _children(rows, schema)
    return write([pa.RecordBatch.from_arrays(columns, schema=pa.schema(fields))])


def write(batches: list[Any]) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batches[0].schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
    return bytes(sink.getvalue())


def read(stream: bytes) -> list[Any]:
    return list(pa.ipc.open_stream(stream))


def _array(values: Sequence[Any], datatype: Any, nullable: bool) -> Any:
    present = [value is not None for value in values]
    require(nullable or all(present), "None in a field that is not nullable")
    arrow_type, buffers, children = _layout(values, datatype)
    validity = None if all(present) or arrow_type == pa.null() else _bits(present)
    buffers = [None if data is None else pa.py_buffer(data) for data in (validity, *buffers)]
    return pa.Array.from_buffers(arrow_type, len(values), buffers, children=children)


def _layout(values: Sequence[Any], datatype: Any) -> tuple[Any, list[Any], list[Any] | None]:
    kind = type(datatype)
    if kind in _FIXED:
        arrow_type, python_type, code = _FIXED[kind]
        return arrow_type, [array.array(code, _filled(values, python_type(), python_type))], None
    if kind is types.StringType:
        return _variable(pa.string(), [_text(value).encode() for value in values])
    if kind is types.BinaryType:
        return _variable(pa.binary(), _filled(values, b"", bytes, bytearray))
    if kind is types.BooleanType:
        return pa.bool_(), [_bits(_filled(values, False, bool))], None
    if kind is types.DecimalType:
        numbers = _filled(values, decimal.Decimal(), decimal.Decimal)
        data = b"".join(_unscaled(number, datatype) for number in numbers)
        return pa.decimal128(datatype.precision, datatype.scale), [data], None
    if kind is types.NullType:
        return pa.null(), [], None
    if kind is types.ArrayType:
        lists = _filled(values, [], list, tuple)
        flat = _array([e for each in lists for e in each], datatype.elementType, datatype.containsNull)
        element = pa.field("element", flat.type, datatype.containsNull)
        return pa.list_(element), [_offsets(lists)], [flat]
    if kind is types.MapType:
        maps = [hashing.unpickled(each) for each in _filled(values, {}, dict)]
        entry = types.StructType().add("key", datatype.keyType, False)
        entry.add("value", datatype.valueType, datatype.valueContainsNull)
        flat = _array([pair for each in maps for pair in each], entry, False)
        return pa.map_(*flat.type), [_offsets(maps)], [flat]
    require(kind is types.StructType, f"values of type {datatype.simpleString()}")
    fields, children = _children(values, datatype)
    return pa.struct(fields), [], children


def _children(rows: Sequence[Any], struct: Any) -> tuple[list[Any], list[Any]]:
    width = len(struct.fields)
    filled = _filled(rows, (None,) * width, tuple)
    require(all(len(row) == width for row in filled), "a row of the wrong length")
    fields, columns = [], []
    for i, field in enumerate(struct.fields):
        nulls = any(row is not None and row[i] is None for row in rows)
        require(field.nullable or not nulls, "None in a field that is not nullable")
        columns.append(_array([row[i] for row in filled], field.dataType, True))
        # Spark's Arrow reader needs distinct names. The schema that goes with the data has the real ones.
        name = field.name if struct.names.count(field.name) == 1 else f"{field.name}_{i}"
        fields.append(pa.field(name, columns[-1].type, field.nullable or field.dataType == _VOID))
    return fields, columns


_VOID = types.NullType()


def _filled(values: Sequence[Any], blank: object, *expected: type) -> list[Any]:
    for other in set(map(type, values)).difference(expected, [type(None)]):
        unsupported(f"a {other.__name__} value where Spark expects {expected[0].__name__}")
    return [blank if value is None else value for value in values]


def _text(value: object) -> str:
    """A string column takes anything, as Java prints it."""
    if type(value) is str:
        return value
    if value is None:
        return ""
    if type(value) in (int, bool) or (type(value) is float and (1e-3 <= abs(value) < 1e7 or not value)):
        return str(value).lower()
    if type(value) is float and value != value:
        return "NaN"
    unsupported(f"a {type(value).__name__} value in a string column")


def _unscaled(number: decimal.Decimal, datatype: Any) -> bytes:
    unscaled = int(_ROUNDING.to_integral_value(_ROUNDING.scaleb(number, datatype.scale)))
    require(abs(unscaled) < 10**datatype.precision, "a decimal that is too large for its column")
    return unscaled.to_bytes(16, "little", signed=True)


def _variable(arrow_type: Any, items: list[bytes]) -> tuple[Any, list[Any], None]:
    return arrow_type, [_offsets(items), b"".join(items)], None


def _offsets(items: list[Any]) -> array.array[int]:
    return array.array("i", itertools.accumulate(map(len, items), initial=0))


def _bits(flags: list[bool]) -> bytes:
    digits = "".join("1" if flag else "0" for flag in reversed(flags))
    return int(digits or "0", 2).to_bytes((len(flags) + 7) // 8, "little")


def decode(batches: list[Any], schema: Any, binary: _Convert) -> list[tuple[Any, ...]]:
    """Returns internal rows. `binary` is the Python type that binary values get."""
    converters = [_converter(field.dataType, binary) for field in schema.fields]
    rows: list[tuple[Any, ...]] = []
    for batch in batches:
        columns = []
        for column, convert in zip(batch.columns, converters):
            plain = _plain(column.type)
            values = (column if plain == column.type else column.view(plain)).to_pylist()
            columns.append(values if convert is None else map(_or_none(convert), values))
        rows.extend(zip(*columns) if columns else [()] * batch.num_rows)
    return rows


def _plain(arrow_type: Any) -> Any:
    """Returns a type of the same layout, whose values pyarrow hands over as they are."""
    if pa.types.is_map(arrow_type):
        return pa.list_(pa.struct({"0": _plain(arrow_type.key_type), "1": _plain(arrow_type.item_type)}))
    if pa.types.is_list(arrow_type):
        return pa.list_(_plain(arrow_type.value_type))
    if pa.types.is_struct(arrow_type):
        return pa.struct({str(i): _plain(field.type) for i, field in enumerate(arrow_type)})
    if pa.types.is_temporal(arrow_type):
        return pa.int32() if arrow_type.bit_width == 32 else pa.int64()
    return arrow_type


def _converter(datatype: Any, binary: _Convert) -> _Convert | None:
    kind = type(datatype)
    if kind is types.BinaryType:
        return binary
    if kind is types.DecimalType and datatype.scale > 6:  # Java sends a tiny one in engineering notation
        return lambda value: decimal.Decimal(value.to_eng_string())
    if kind is types.ArrayType:
        element = _or_none(_converter(datatype.elementType, binary))
        return lambda values: [element(value) for value in values]
    if kind is types.StructType:
        fields = [_or_none(_converter(field.dataType, binary)) for field in datatype.fields]
        return lambda struct: tuple(f(value) for f, value in zip(fields, struct.values()))
    if kind is types.MapType:
        return _map_converter(datatype, binary)
    if kind.__name__ == "VariantType":
        return lambda struct: {"value": struct["0"], "metadata": struct["1"]}
    plain = (types.StringType, types.BooleanType, types.DecimalType, types.NullType)
    if kind in _FIXED or kind in plain or kind.__name__ == "TimeType":
        return None
    unsupported(f"collecting values of type {datatype.simpleString()}")


def _map_converter(datatype: Any, binary: _Convert) -> _Convert:
    key, value = (_or_none(_converter(t, binary)) for t in (datatype.keyType, datatype.valueType))
    longs = datatype.keyType == types.LongType()
    known = longs or datatype.keyType.typeName() in ("string", "integer", "double", "boolean", "date")

    def convert(entries: list[dict[str, Any]]) -> dict[Any, Any]:
        pairs = [(key(entry["0"]), value(entry["1"])) for entry in entries]
        if not known:
            evidence.doubt("it collected a map, whose order classic leaves to Java")
            return dict(pairs)
        return dict(hashing.reorder(pairs, len(pairs), longs))

    return convert


def _or_none(convert: _Convert | None) -> _Convert:
    return lambda value: value if value is None or convert is None else convert(value)
