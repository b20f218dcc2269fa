"""One session's calls to the gateway.

PySpark's Connect client is built for a far-away cluster: it retries, reattaches, releases from a
thread pool and imports pandas. Over loopback, that is most of what a test costs.
"""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Any
from urllib.parse import quote
from uuid import uuid4

import grpc
from google.rpc import error_details_pb2, status_pb2

from sparkproof import evidence, run
from sparkproof.messages import Node, pb

_Headers = list[tuple[str, str]]
_RELEASES_PER_CALL = 500  # keeps the header well under gRPC's limit


class SparkError(Exception):
    """An error of Spark's, whichever engine raised it."""

    def __init__(self, message: str, facts: dict[str, str], details: Any = None) -> None:
        super().__init__(message)
        self.message = message
        self.facts = facts  # ErrorInfo's metadata
        self.details = details  # FetchErrorDetailsResponse, if Spark has more to say


class _Channel:
    def __init__(self) -> None:
        address, _, parameters = run.URL.removeprefix("sc://").partition("/;")
        name, _, secret = parameters.partition("=")
        self.secret = (name, secret)
        self.pid = os.getpid()
        self._channel = grpc.insecure_channel(
            address,
            options=[
                ("grpc.enable_http_proxy", 0),
                ("grpc.enable_retries", 0),
                ("grpc.max_receive_message_length", -1),
                ("grpc.max_metadata_size", 1 << 20),
                ("SingleThreadedUnaryStream", 1),
            ],
        )
        self._methods: dict[str, Any] = {}

    def method(self, name: str) -> Any:
        if name not in self._methods:
            streams = name == "ExecutePlan"
            self._methods[name] = (self._channel.unary_stream if streams else self._channel.unary_unary)(
                "/spark.connect.SparkConnectService/" + name,
                getattr(pb, name + "Request").SerializeToString,
                getattr(pb, name + "Response").FromString,
            )
        return self._methods[name]


_channel = functools.cache(_Channel)


class Client:
    """A session on the gateway, opened at its first use, as classic builds its state."""

    def __init__(self, opening: Callable[[Client], None]) -> None:
        self._opening: Callable[[Client], None] | None = opening
        self._identity = {"session_id": str(uuid4()), "user_context": {"user_id": "sparkproof"}}
        self._closed = False
        self.released: list[int] = []  # frames that Python has dropped

    @property
    def opened(self) -> bool:
        return self._opening is None

    def config(self, **operation: Node) -> dict[str, str | None]:
        pairs = self._call("Config", {"operation": operation}).pairs
        return {pair.key: pair.value if pair.HasField("value") else None for pair in pairs}

    def analyze(self, kind: str, request: Node) -> Any:
        return getattr(self._call("AnalyzePlan", {kind: request}), kind)

    def keep(self, frame: Node, self_joined: bool) -> tuple[Any, bool]:
        """Has the gateway keep a frame. Returns its schema, and whether real Spark gave it."""
        keep = ("x-sparkproof-frame", "self-join" if self_joined else "1")
        reply, call = self._call("AnalyzePlan", {"schema": {"plan": {"root": frame}}}, keep)
        return reply.schema.schema, any(key == "x-sparkproof-spark" for key, _ in call.trailing_metadata())

    def execute(self, **plan: Node) -> list[Any]:
        responses: list[Any] = self._call("ExecutePlan", {"plan": plan})
        return responses

    def close(self) -> None:
        try:
            if self.opened and not self._closed:
                self._call("ReleaseSession", {})
        finally:
            self._closed = True

    def _call(self, name: str, fields: Node, keep: tuple[str, str] | None = None) -> Any:
        channel = _channel()
        if self._closed:
            evidence.need_classic("using a SparkSession after stop()")
        if channel.pid != os.getpid():
            evidence.need_classic("using Spark in a forked process")
        if self._opening is not None:
            self._open(self._opening)
        request = getattr(pb, name + "Request")(**self._identity, **fields)
        try:
            if keep:
                return channel.method(name).with_call(request, metadata=self._headers([keep]))
            reply = channel.method(name)(request, metadata=self._headers([]))
            return _drain(reply) if name == "ExecutePlan" else reply
        except grpc.RpcError as error:
            failure = error
        raise self._explain(failure)

    def _open(self, opening: Callable[[Client], None]) -> None:
        self._opening = None
        try:
            opening(self)
        except BaseException:
            self._opening = opening
            self._identity["session_id"] = str(uuid4())
            raise

    def _headers(self, headers: _Headers) -> _Headers:
        headers.append(_channel().secret)
        if evidence.test:
            headers.append(("x-sparkproof-test", _encode(evidence.test)))
        if self.released:
            ids = self.released[:_RELEASES_PER_CALL]
            del self.released[: len(ids)]
            headers.append(("x-sparkproof-release", ",".join(map(str, ids))))
        return headers

    def _explain(self, error: Any) -> SparkError:
        message, facts = error.details() or "", {}
        trailer = dict(error.trailing_metadata() or ()).get("grpc-status-details-bin", b"")
        for detail in status_pb2.Status.FromString(trailer).details:
            info = error_details_pb2.ErrorInfo()
            if detail.Unpack(info):
                facts = dict(info.metadata)
        if facts.get("sparkproof") == "refused":
            evidence.refuse(message)
        if facts.get("sparkproof") == "classic":
            evidence.need_classic(message)
        if facts.get("sparkproof") == "fault" or "classes" not in facts:
            evidence.need_classic(f"getting past a fault of sparkproof's ({message})")
        details = None
        if "errorId" in facts:
            details = self._call("FetchErrorDetails", {"error_id": facts["errorId"]})
        return SparkError(message, facts, details)


def _drain(stream: Any) -> list[Any]:
    try:
        responses = list(stream)
    except BaseException:
        stream.cancel()
        raise
    if any(key == "x-sparkproof-unordered" for key, _ in stream.trailing_metadata() or ()):
        evidence.doubt("it took rows in an order that Spark does not promise")
    return responses


@functools.lru_cache(maxsize=1)
def _encode(test: str) -> str:
    return quote(test[:500], errors="replace")
