package awsapi

import (
	"cmp"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/cloud"
)

// A Stream is one container's log in CloudWatch, and a place in it.
type Stream struct {
	Task, Container string
	// Region is empty for the session's own.
	Region, Group, Name string
	// Since and Until, where set, bound what is read. CloudWatch gives fewer empty pages for them.
	Since, Until time.Time
	token        *string
}

// Tail returns the last lines of a stream, and leaves it at its end. A stream that does not exist
// is empty: its container may never have started.
func (s *Session) Tail(ctx context.Context, r cloud.Reader, e Effort, stream *Stream, count int32) ([]event.LogLine, error) {
	// mostPages ends the search of a stream whose tokens never repeat.
	const mostPages = 500
	var tail []event.LogLine
	var token *string
	for page := range mostPages {
		missing := count - int32(len(tail))
		lines, out, err := s.readLog(ctx, r, e, stream, &cloudwatchlogs.GetLogEventsInput{Limit: &missing, NextToken: token})
		if out == nil {
			return tail, err
		}
		if page == 0 {
			stream.token = out.NextForwardToken
		}
		tail = append(lines, tail...)
		// A page that is empty or short is not the end: only getting the same token back is.
		if len(tail) >= int(count) || aws.ToString(out.NextBackwardToken) == aws.ToString(token) {
			break
		}
		token = out.NextBackwardToken
	}
	return tail, nil
}

// ReadOn returns the next page of a stream, and whether there may be more already.
func (s *Session) ReadOn(ctx context.Context, r cloud.Reader, e Effort, stream *Stream) (lines []event.LogLine, more bool, err error) {
	in := &cloudwatchlogs.GetLogEventsInput{StartFromHead: aws.Bool(true), NextToken: stream.token}
	lines, out, err := s.readLog(ctx, r, e, stream, in)
	if out == nil {
		return nil, false, err
	}
	stream.token = out.NextForwardToken
	return lines, aws.ToString(stream.token) != aws.ToString(in.NextToken), nil
}

// readLog returns no page for a stream that does not exist, or that ends before it starts.
func (s *Session) readLog(ctx context.Context, r cloud.Reader, e Effort, stream *Stream, in *cloudwatchlogs.GetLogEventsInput,
) ([]event.LogLine, *cloudwatchlogs.GetLogEventsOutput, error) {
	in.LogGroupName, in.LogStreamName = &stream.Group, &stream.Name
	if !stream.Since.IsZero() {
		in.StartTime = aws.Int64(stream.Since.UnixMilli())
	}
	if !stream.Until.IsZero() {
		if !stream.Since.Before(stream.Until) {
			return nil, nil, nil
		}
		in.EndTime = aws.Int64(stream.Until.UnixMilli())
	}
	region, err := s.in(ctx, cmp.Or(stream.Region, s.Region))
	if err != nil {
		return nil, nil, err
	}
	out, err := region.getLogEvents.try(ctx, r, e, in)
	if Code(err) == "ResourceNotFoundException" {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	lines := make([]event.LogLine, len(out.Events))
	for i, line := range out.Events {
		lines[i] = event.LogLine{
			At: time.UnixMilli(aws.ToInt64(line.Timestamp)), Task: stream.Task, Container: stream.Container, Text: aws.ToString(line.Message),
		}
	}
	return lines, out, nil
}
