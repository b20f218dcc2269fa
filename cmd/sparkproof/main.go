// Sparkproof makes Apache Spark pipelines quick to test and debug.
package main

func main() {}
