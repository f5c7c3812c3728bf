package awsaccess

import (
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go"

	"github.com/slipway/slipway/internal/cloud/awsprose"
	"github.com/slipway/slipway/internal/spec"
)

// explained replaces the SDK's chain of wrappers with one message, and still unwraps to it.
type explained struct {
	message string
	err     error
}

func (e *explained) Error() string { return e.message }
func (e *explained) Unwrap() error { return e.err }

// Explain returns err as one clear message that says what to do, if it is about credentials or
// permissions, and otherwise without the SDK's wrapping. The result unwraps to err.
func Explain(err error, where spec.AWS) error {
	var done *explained
	if err == nil || errors.As(err, &done) {
		return err
	}
	if message := signInAdvice(err, where); message != "" {
		return &explained{message, err}
	}
	var op *smithy.OperationError
	if !errors.As(err, &op) {
		return err
	}
	code, message := apiError(err)
	switch {
	case Denied(err):
		return &explained{fmt.Sprintf("AWS denied %s: %s; allow it in the caller's IAM policy",
			op.Operation(), strings.TrimSuffix(message, ".")), err}
	case code != "":
		return &explained{fmt.Sprintf("%s: %s (%s)", op.Operation(), message, code), err}
	}
	cause := op.Err
	for errors.Unwrap(cause) != nil && !isNetwork(cause) {
		cause = errors.Unwrap(cause)
	}
	return &explained{fmt.Sprintf("%s: %v", op.Operation(), cause), err}
}

func isNetwork(err error) bool {
	_, ok := err.(net.Error) //nolint:errorlint // this link of the chain, not any below it
	return ok
}

// Denied reports whether IAM refused the call.
func Denied(err error) bool {
	code, message := apiError(err)
	return strings.HasPrefix(code, "AccessDenied") || awsprose.NotAuthorized.In(message)
}

// SignedOut reports whether the call failed for want of valid credentials.
func SignedOut(err error) bool { return err != nil && signInAdvice(err, spec.AWS{}) != "" }

func signInAdvice(err error, where spec.AWS) string {
	text := err.Error()
	chainFault, chainFailed := awsprose.CredentialFault(text)
	code, message := apiError(err)
	profile := profileName(where)
	var noProfile config.SharedConfigProfileNotExistError
	switch {
	case errors.As(err, &noProfile):
		return fmt.Sprintf("there is no AWS profile %q: check aws.profile, --profile and AWS_PROFILE against `aws configure list-profiles`", noProfile.Profile)
	case awsprose.NeedsMFA.In(text):
		return fmt.Sprintf("AWS profile %q needs an MFA code: run slipway in a terminal, or export temporary credentials", profile)
	case awsprose.SSOExpired.In(text), code == "UnauthorizedException" && awsprose.FromSSO.In(text):
		return fmt.Sprintf("the AWS SSO session has expired: run `aws sso login --profile %s`", profile)
	case awsprose.LoginExpired.In(text):
		return "the AWS sign-in has lapsed: run `aws login`"
	case awsprose.NoCredentials.In(text):
		return "no AWS credentials: set AWS_PROFILE or pass --profile, run `aws sso login`, or export AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
	case code == "ExpiredToken", code == "ExpiredTokenException":
		return fmt.Sprintf("the AWS credentials have expired: sign in again, as with `aws sso login --profile %s`; if they are in the environment, export new ones and start slipway again", profile)
	case code == "UnrecognizedClientException", code == "InvalidClientTokenId":
		return "AWS does not know this access key: check AWS_ACCESS_KEY_ID or the profile, and that the region is enabled for the account"
	case code == "InvalidSignatureException", code == "SignatureDoesNotMatch":
		return "AWS rejected the request's signature: check the secret key and this machine's clock"
	case awsprose.AssumingRole.In(text) && awsprose.BadMFACode.In(message):
		return fmt.Sprintf("AWS refused the MFA code for profile %q: a code works once, so wait for the next one", profile)
	case awsprose.AssumingRole.In(text) && Denied(err):
		return fmt.Sprintf("cannot assume the AWS role: %s; check its ARN and trust policy", strings.TrimSuffix(message, "."))
	case chainFailed && code == "":
		return fmt.Sprintf("cannot get AWS credentials for profile %q: %s", profile, chainFault)
	}
	return ""
}

func apiError(err error) (code, message string) {
	var api smithy.APIError
	if errors.As(err, &api) {
		return api.ErrorCode(), api.ErrorMessage()
	}
	return "", ""
}
