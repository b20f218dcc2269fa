"""Stand-ins for the Java objects that classic PySpark calls through py4j.

Methods have their Java names. Each does what Spark's does, by way of a Connect plan, or gives up.
"""
