"""The shim that lets classic PySpark run on sparkproof's gateway.

PySpark's own Python code runs unchanged. Only the JVM that it talks to is replaced, by the
stand-ins in `jvm`, which build Spark Connect plans. A Java call that has no stand-in cannot be
answered wrongly: it sends the test to classic PySpark (`evidence`, `runners`).
"""
