"""Fixtures that run `sparkproof serve`, and reach it with the stock PySpark client."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import uuid
from unittest import mock

import pytest
from pyspark.sql.connect import plan, proto
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.session import SparkSession


class Product:
    """The binary, with a home of its own."""

    def __init__(self, binary, home):
        self.binary = binary
        self.home = home
        self.env = {**os.environ, "SPARKPROOF_HOME": str(home), "SPARKPROOF_PYTHON": sys.executable}

    def run(self, *args):
        done = subprocess.run([self.binary, *args], env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def jvms(self):
        return json.loads(self.run("spark", "status", "--json", "-"))["running"]

    @contextlib.contextmanager
    def serve(self, *args, **env):
        command = [self.binary, "serve", *args]
        with subprocess.Popen(command, env=self.env | env, stdout=subprocess.PIPE, text=True) as run:
            try:
                yield Endpoint(run, self.env)
            finally:
                run.send_signal(signal.SIGINT)


class Endpoint:
    def __init__(self, process, env):
        self.env = env
        self.process = process
        self.url = process.stdout.readline().strip()

    def stock(self, **settings):
        builder = SparkSession.builder.remote(self.url)
        return builder.config(map=settings).create()

    def classic(self, **settings):
        """Open a session as the shim does."""
        session = SparkSession(self.url)
        opening = {"sparkproof.classic": "true", "spark.master": "local[2]"}
        opening |= {"sparkproof.context": str(uuid.uuid4()), **settings}
        session.conf._set_all(opening, silent=False)
        return session

    @staticmethod
    def keep(frame):
        """Have a frame analyzed and kept, and return one that refers to it."""
        client = frame.sparkSession.client
        request = client._analyze_plan_request_with_metadata()
        request.schema.plan.root.CopyFrom(frame._plan.plan(client))
        headers = [*client._builder.metadata(), ("x-sparkproof-frame", "1")]
        client._stub.AnalyzePlan(request, metadata=headers)
        return DataFrame(Reference(frame._plan._plan_id), frame.sparkSession)


class Reference(plan.LogicalPlan):
    def __init__(self, plan_id):
        super().__init__(None)
        self._plan_id_referred = plan_id

    @property
    def _plan_id(self):
        return self._plan_id_referred

    def plan(self, session):
        relation = proto.Relation()
        relation.common.plan_id = self._plan_id
        relation.cached_remote_relation.relation_id = "sparkproof-frame"
        return relation


@pytest.fixture(scope="session")
def product(command_line, needs_java, tmp_path_factory):
    product = Product(command_line[0], tmp_path_factory.mktemp("home"))
    yield product
    product.run("spark", "stop")


@pytest.fixture(scope="module", autouse=True)
def environment():
    """PySpark switches the whole process to Connect through a variable."""
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture(scope="module")
def endpoint(product):
    with product.serve() as endpoint:
        yield endpoint


@pytest.fixture
def opened():
    """Return a function that has a session stopped after the test."""
    with contextlib.ExitStack() as stack:

        def stop_later(session):
            stack.callback(session.stop)
            return session

        yield stop_later
