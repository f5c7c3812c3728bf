// Package interop checks slipway and its sandbox against software that shares no code with them:
// slipway against moto's ECS, and the AWS CLI against `slipway sandbox`.
//
// A test is skipped unless its program, moto_server or aws, is on PATH. With
// SLIPWAY_TEST_OUTSIDE=required it fails instead. Everything runs on loopback, with dummy
// credentials and an empty home folder.
package interop
