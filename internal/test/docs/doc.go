// Package docs tests the manual: README.md, CONTRIBUTING.md, docs/*.md and the examples in
// --help. Every complete manifest must deploy, every slipway command line must parse, and every
// relative link must lead somewhere.
//
// The files that the manual's manifests name are in testdata.
package docs
