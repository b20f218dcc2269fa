"""The classic Spark that is asked."""

import os
import secrets
import socket
import sys
import tempfile
import time
from typing import Any

from pyspark.sql import SparkSession


class Oracle:
    """One JVM. It also serves Connect, so that a case can ask for a schema while it builds its plan."""

    def __init__(self, master: str) -> None:
        os.environ.update(TZ="UTC", PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
        os.environ["SPARK_CONNECT_AUTHENTICATE_TOKEN"] = secrets.token_hex()
        time.tzset()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url, self.master = f"sc://localhost:{port}", master
        self.scratch = tempfile.TemporaryDirectory()
        self.spark = (
            SparkSession.builder.master(master)
            .config("spark.ui.enabled", "false")
            .config("spark.ui.showConsoleProgress", "false")
            .config("spark.log.level", "OFF")
            .config("spark.driver.memory", "3g")
            .config("spark.python.sql.dataFrameDebugging.enabled", "false")
            .config("spark.sql.warehouse.dir", os.path.join(self.scratch.name, "warehouse"))
            .config("spark.plugins", "org.apache.spark.sql.connect.SparkConnectPlugin")
            .config("spark.connect.grpc.binding.address", "127.0.0.1")
            .config("spark.connect.grpc.binding.port", port)
            .getOrCreate()
        )

    def new_session(self) -> SparkSession:
        session: Any = self.spark.newSession()
        session._jvm.SparkSession.setActiveSession(session._jsparkSession)
        return session  # type: ignore[no-any-return]
