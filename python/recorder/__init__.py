"""Records what classic Spark answers to the engine's cases, for `go test` to replay.

docs/engine.md describes the cases and the recordings.
"""
