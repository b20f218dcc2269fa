"""The order of a java.util.HashMap, through which classic passes every dict."""

from __future__ import annotations

import struct
from collections.abc import Iterable
from typing import Any

from sparkproof.jvm.objects import unsupported

_Entries = list[tuple[Any, Any]]


def reorder(entries: Iterable[tuple[Any, Any]], capacity: int = 16, longs: bool = False) -> _Entries:
    """Returns entries as a HashMap of this initial capacity, filled in order, would list them."""
    entries = list(entries)
    if len(entries) < 2:
        return entries
    buckets = 1
    while buckets < capacity or len(entries) > buckets * 0.75:
        buckets *= 2

    def bucket(entry: tuple[Any, Any]) -> int:
        code = _hash_code(entry[0], longs) & 0xFFFFFFFF
        return (code ^ code >> 16) % buckets

    return sorted(entries, key=bucket)


def unpickled(mapping: dict[Any, Any]) -> _Entries:
    """Returns a dict's entries in the order that they have once the JVM has unpickled it."""
    # The unpickler pops them off its stack into one map, and copies that into one of just the size.
    return reorder(reorder(reversed(mapping.items())), int(len(mapping) / 0.75 + 1))


def _hash_code(key: object, longs: bool) -> int:
    if key is None:
        return 0
    if isinstance(key, str):
        code = 0
        for (unit,) in struct.iter_unpack("<H", key.encode("utf-16-le")):
            code = (code * 31 + unit) & 0xFFFFFFFF
        return code
    if isinstance(key, bool):
        return 1231 if key else 1237
    if isinstance(key, int):
        return key ^ key >> 32 if longs or not -(2**31) <= key < 2**31 else key
    if isinstance(key, float):
        return _hash_code(struct.unpack("<q", struct.pack("<d", key))[0], longs=True)
    unsupported(f"the order of a map with {type(key).__name__} keys")
