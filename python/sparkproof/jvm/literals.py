"""Python values as literals, typed as they are after py4j has carried them to the JVM."""

from __future__ import annotations

import datetime
import decimal
import sys
from typing import Any

from pyspark.sql import types
from pyspark.sql.utils import is_timestamp_ntz_preferred

from sparkproof.jvm.objects import require, unsupported
from sparkproof.messages import Node

# Before this year, java.sql's calendar and zone rules differ from Spark's.
_OLDEST_TIMESTAMP = 1901
_OLDEST_DATE = 1583


def literal(value: Any) -> Node:
    numpy = sys.modules.get("numpy")
    if numpy is not None and isinstance(value, numpy.generic):
        value = value.item()
    if value is None:
        return {"null": {"null": {}}}
    if isinstance(value, str):
        return {"string": value}
    if isinstance(value, bool):
        return {"boolean": value}
    if type(value) is int:
        return {"integer" if -(2**31) <= value < 2**31 else "long": value}
    if isinstance(value, float):
        return {"double": value}
    if isinstance(value, (bytes, bytearray)):
        return {"binary": bytes(value)}
    if isinstance(value, decimal.Decimal):
        return {"decimal": _decimal(value)}
    if isinstance(value, datetime.datetime):
        require(value.year >= _OLDEST_TIMESTAMP, f"a timestamp literal before {_OLDEST_TIMESTAMP}")
        if value.tzinfo is None and is_timestamp_ntz_preferred():
            return {"timestamp_ntz": types.TimestampNTZType().toInternal(value)}
        return {"timestamp": types.TimestampType().toInternal(value)}
    if isinstance(value, datetime.date):
        require(value.year >= _OLDEST_DATE, f"a date literal before {_OLDEST_DATE}")
        return {"date": types.DateType().toInternal(value)}
    if isinstance(value, datetime.time) and hasattr(types, "TimeType"):
        return {"time": {"nano": types.TimeType().toInternal(value), "precision": 6}}
    if isinstance(value, datetime.timedelta):
        return {"day_time_interval": types.DayTimeIntervalType().toInternal(value)}
    unsupported(f"a literal of type {type(value).__name__}")


def _decimal(value: decimal.Decimal) -> Node:
    require(value.is_finite(), f"the literal {value}")
    _, digits, exponent = value.as_tuple()
    scale = max(0, -int(exponent))
    precision = max(len(digits) + max(0, int(exponent)), scale)
    require(precision <= 38, "a decimal literal of more than 38 digits")
    return {"value": format(value, "f"), "precision": precision, "scale": scale}
