// Package compat holds what every later release must keep: the exported Go API, the commands and
// their flags, and the JSON events. Its tests compare them with the records in testdata, one entry
// a line, and fail when an entry is gone, has changed or is not yet recorded.
//
//	go test ./internal/test/compat -update    records additions, and still fails on anything else
//	go test ./internal/test/compat -rewrite   also forgets entries: only for those never released
//
// It also keeps a manifest and a journal of each format version, which must always open.
package compat
