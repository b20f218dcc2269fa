// Package python carries the shim's source inside the binary.
package python

import "embed"

// Source holds the folder to put on PYTHONPATH.
//
//go:embed sitecustomize.py sparkproof/*.py sparkproof/*/*.py
var Source embed.FS
