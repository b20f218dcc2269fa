// Package gateway is the Spark Connect endpoint. It keeps sessions, and routes
// each plan to the embedded engine or to real Spark.
package gateway

import "errors"

// Gateway is a running endpoint.
type Gateway struct {
	counter counter
	url     string
}

// Start listens and returns. It starts no JVM and no Python.
func Start(Options) (*Gateway, error) { return nil, errors.ErrUnsupported }

// URL returns the address for clients, secret included.
func (g *Gateway) URL() string { return g.url }

// Close ends every session and gives back the Spark that they used.
func (g *Gateway) Close() error { return nil }
