package awsapi

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/cloud/access/awsaccess"
	"github.com/slipway/slipway/internal/cloud/awsprose"
	"github.com/slipway/slipway/internal/spec"
)

// classify turns a fault that will pass into a *cloud.Retry, and any other into a clear message.
func classify(action string, err error, where spec.AWS) error {
	if err == nil {
		return nil
	}
	if unverified, ok := errors.AsType[*unverifiedKeys](err); ok {
		return unverified.fault
	}
	explained := awsaccess.Explain(err, where)
	retry := func(reason event.Reason, format string, args ...any) error {
		return &cloud.Retry{Reason: reason, Detail: fmt.Sprintf(format, args...), Err: explained}
	}
	code, status := Code(err), statusOf(err)
	switch {
	case awsaccess.SignedOut(err):
		return NoAccess(explained)
	// LimitExceededException is not among these: from ECS it is a quota, which no wait will lift.
	case strings.HasPrefix(code, "Throttl"), code == "TooManyRequestsException", code == "RequestLimitExceeded", code == "SlowDown",
		status == http.StatusTooManyRequests:
		return retry(event.ReasonThrottled, "throttled on %s", action)
	case code == "ClientException" && Says(err, awsprose.FamilyBusy):
		return retry(event.ReasonFamilyBusy, "somebody else is registering in the family")
	case code == "ConcurrentUpdateException":
		return retry(event.ReasonTransient, "another update of the autoscaling is under way")
	case status >= http.StatusInternalServerError, strings.HasPrefix(code, "RequestTimeout"):
		return retry(event.ReasonTransient, "HTTP %d from %s", status, action)
	case code != "", status >= http.StatusMultipleChoices && !endedEarly(err):
		return explained
	}
	if invalid, ok := errors.AsType[smithy.InvalidParamsError](err); ok {
		return fmt.Errorf("%s: %s", action, strings.Join(strings.Fields(invalid.Error()), " "))
	}
	if _, ok := errors.AsType[*smithy.SerializationError](err); ok || awsprose.NoEndpoint.In(err.Error()) {
		return explained
	}
	return retry(event.ReasonTransient, "no reply to %s", action)
}

// needsOtherKeys reports whether a call was not carried out for want of the right credentials.
func needsOtherKeys(err error) bool {
	if unverified, ok := errors.AsType[*unverifiedKeys](err); ok {
		return errors.Is(unverified.fault, cloud.ErrNoAccess)
	}
	return awsaccess.SignedOut(err)
}

// endedEarly reports whether a reply ended early. A refusal that did may have been a throttle.
func endedEarly(err error) bool {
	return errors.Is(err, io.ErrUnexpectedEOF) || errors.As(err, new(net.Error))
}

func statusOf(err error) int {
	if reply, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && reply.Response != nil && reply.Response.Response != nil {
		return reply.HTTPStatusCode()
	}
	return 0
}

// Code returns the error code that AWS answered with, if it did.
func Code(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorCode()
	}
	return ""
}

// Says reports whether AWS's own message holds a phrase.
func Says(err error, phrase awsprose.Phrase) bool {
	api, ok := errors.AsType[smithy.APIError](err)
	return ok && phrase.In(api.ErrorMessage())
}

// NoAccess returns err, with its text unchanged, as one that makes the verdict Unknown.
func NoAccess(err error) error { return &marked{err, cloud.ErrNoAccess} }

// marked is an error that also matches a sentinel.
type marked struct{ err, mark error }

func (m *marked) Error() string   { return m.err.Error() }
func (m *marked) Unwrap() []error { return []error{m.err, m.mark} }
