// Package pb holds the Spark Connect messages and service, generated from the
// descriptors inside the pinned PySpark package.
//
// The messages are registered under their own protobuf package, so that a
// program can link this one beside spark-connect-go. The wire format and the
// gRPC method names are Spark's.
package pb

//go:generate go run ../generate ../../../.venv/bin/python
