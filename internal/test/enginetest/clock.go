package enginetest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"time"
)

// A timeFormat is the members of a JSON body that hold a time, and their unit.
type timeFormat struct {
	member   *regexp.Regexp
	unit     time.Duration
	decimals int
}

var timeFormats = []timeFormat{
	{regexp.MustCompile(`("(?:\w+At|after|before)":)([0-9][0-9.eE+]*)`), time.Second, 3},                 // ECS and ECR
	{regexp.MustCompile(`("(?:timestamp|ingestionTime|startTime|endTime)":)(\d+)`), time.Millisecond, 0}, // CloudWatch Logs
}

// ClientAhead models a client whose clock is fast by skew, or slow if that is negative. Client and
// sandbox share one clock, so it moves the Date header and the timestamps of each reply the other
// way, and those of each request back again.
func ClientAhead(skew time.Duration) Interceptor {
	return func(req *http.Request, next http.RoundTripper) (*http.Response, error) {
		var err error
		if req.Body != nil {
			req = req.Clone(req.Context())
			if req.Body, req.ContentLength, err = shiftBody(req.Body, skew); err != nil {
				return nil, err
			}
		}
		resp, err := next.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
			resp.Header.Set("Date", date.Add(-skew).Format(http.TimeFormat))
		}
		resp.Header.Del("Content-Length")
		if resp.Body, resp.ContentLength, err = shiftBody(resp.Body, -skew); err != nil {
			return nil, err
		}
		return resp, nil
	}
}

// shiftBody consumes a body, and returns a copy with its times moved, and that copy's length.
func shiftBody(body io.ReadCloser, by time.Duration) (io.ReadCloser, int64, error) {
	defer body.Close()
	content, err := io.ReadAll(body)
	for _, format := range timeFormats {
		content = format.member.ReplaceAllFunc(content, func(member []byte) []byte {
			parts := format.member.FindSubmatch(member)
			value, _ := strconv.ParseFloat(string(parts[2]), 64)
			return fmt.Appendf(nil, "%s%.*f", parts[1], format.decimals, value+float64(by)/float64(format.unit))
		})
	}
	return io.NopCloser(bytes.NewReader(content)), int64(len(content)), err
}
