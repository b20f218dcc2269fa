"""Support for test runners: rerunning a test on classic PySpark, and reporting verdicts."""
