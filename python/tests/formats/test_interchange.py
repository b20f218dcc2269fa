"""The engine and classic Spark leave the same files, and each reads the other's."""

import re
import subprocess

import pyarrow.parquet as pq
import pytest
from pyspark.sql import SparkSession
from pyspark.sql.connect.session import SparkSession as ConnectSession

FLAT = [
    "id",
    "id % 2 = 0 AS even",
    "CAST(id AS TINYINT) AS tiny",
    "CAST(id AS SMALLINT) AS small",
    "CAST(nullif(id, 1) AS INT) AS gappy",
    "CAST(id / 4 AS FLOAT) AS single",
    "CASE id WHEN 3 THEN double('NaN') ELSE id / 4 END AS ratio",
    "CAST(id - 2.5 AS DECIMAL(9, 2)) AS narrow",
    "CAST(id - 2.5 AS DECIMAL(18, 2)) AS middling",
    "CAST(id - 2.5 AS DECIMAL(25, 12)) AS wide",
    "CASE id % 3 WHEN 0 THEN 'a/b=c' WHEN 1 THEN 'say \"é\", twice' END AS label",
    "date_add(DATE '1969-12-30', CAST(id AS INT)) AS day",
    "timestamp_micros(id * 999999 - 2000000) AS moment",
    "CAST(timestamp_micros(id * 1000) AS TIMESTAMP_NTZ) AS wall",
    "1 + 1 AS constant",
]
NESTED = [
    "CAST(CAST(id AS STRING) AS BINARY) AS bytes",
    "array(id, nullif(id, 2)) AS list",
    "map('k', array(named_struct('x', id))) AS lookup",
    "if(id = 4, NULL, named_struct('at', timestamp_micros(id))) AS record",
]
COLUMNS = {"parquet": FLAT + NESTED, "json": FLAT + NESTED, "csv": FLAT}


@pytest.fixture(scope="module")
def spark(needs_java):
    session = (
        SparkSession.builder.master("local[2]")
        .config("spark.ui.enabled", "false")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.sql.session.timeZone", "UTC")
        .getOrCreate()
    )
    yield session
    session.stop()


@pytest.fixture(scope="module")
def engine(command_line):
    command = [command_line[0], "serve", "--engine", "embedded"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            session = ConnectSession(connection=server.stdout.readline().strip())
            session.conf.set("spark.sql.session.timeZone", "UTC")
            yield session
            session.client.close()
        finally:
            server.terminate()


@pytest.fixture
def write(spark, engine, tmp_path):
    """Makes the same write on both, and returns the engine's folder and Spark's."""

    def both(format, where="true", **options):
        for session, name in ((engine, "ours"), (spark, "theirs")):
            frame = session.range(0, 6, 1, 3).where(where).selectExpr(*COLUMNS[format])
            frame.write.save(str(tmp_path / name), format, **options)
        return tmp_path / "ours", tmp_path / "theirs"

    return both


def listing(folder):
    """Maps each path, without its write's id, to the file."""
    job = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
    return {job.sub("ID", str(path.relative_to(folder))): path for path in folder.rglob("*")}


def rows(session, folder, format, **options):
    frame = session.read.load(str(folder), format, **options)
    return frame.schema, sorted(map(repr, frame.collect()))


@pytest.mark.parametrize("where", ["true", "id > 3", "id < 0"])
def test_parquet_looks_the_same_to_pyarrow(write, where):
    ours, theirs = map(listing, write("parquet", where))
    assert ours.keys() == theirs.keys()
    for name in (name for name in ours if name.endswith(".parquet")):
        mine, expected = pq.ParquetFile(ours[name]), pq.ParquetFile(theirs[name])
        assert mine.schema.equals(expected.schema)
        assert mine.metadata.metadata == expected.metadata.metadata
        assert repr(mine.read().to_pylist()) == repr(expected.read().to_pylist())


@pytest.mark.parametrize("compression", ["snappy", "gzip", "zstd", "lz4_raw"])
def test_each_reads_the_others_parquet(spark, engine, write, compression):
    ours, theirs = write("parquet", compression=compression)
    assert listing(ours).keys() == listing(theirs).keys()
    expected = rows(spark, theirs, "parquet")
    assert rows(spark, ours, "parquet") == expected
    assert rows(engine, theirs, "parquet") == expected


def test_statistics_do_not_hide_rows_from_spark(spark, write):
    ours, theirs = write("parquet")
    for condition in (
        "ratio > 9",
        "wide < 0",
        "narrow < 0",
        "label > 'b'",
        "gappy IS NULL",
        "day < '1970-01-01'",
    ):
        found, expected = (
            sorted(spark.read.parquet(str(f)).where(condition).select("id").collect()) for f in (ours, theirs)
        )
        assert found == expected != []


@pytest.mark.parametrize("format", ["csv", "json"])
def test_text_files_are_identical(spark, engine, write, format):
    ours, theirs = write(format, header=True, partitionBy=["LABEL", "day"])
    contents = [
        {name: path.is_file() and path.read_bytes() for name, path in listing(f).items()}
        for f in (ours, theirs)
    ]
    assert contents[0] == contents[1]
    options = {"header": True, "inferSchema": True}
    assert rows(engine, theirs, format, **options) == rows(spark, theirs, format, **options)


def test_later_writes_leave_the_same_files(write):
    dynamic = {"mode": "overwrite", "partitionOverwriteMode": "dynamic", "partitionBy": "even"}
    for where, options in [
        ("id < 0", dynamic),
        ("true", dynamic),
        ("id = 5", dynamic),
        ("id = 1", {"mode": "append", "partitionBy": "even"}),
        ("id < 0", {"mode": "overwrite", "partitionBy": "even"}),
        ("true", {"mode": "overwrite", "maxRecordsPerFile": 1}),
    ]:
        ours, theirs = write("parquet", where, **options)
        assert listing(ours).keys() == listing(theirs).keys(), (where, options)
