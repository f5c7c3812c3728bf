package awssim

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"
)

// apiError is a refusal as AWS words it.
type apiError struct {
	Code        string   `json:"__type"`
	Message     string   `json:"message"`
	ResourceIDs []string `json:"resourceIds,omitempty"`
	status      int
}

func (e *apiError) Error() string { return e.Code + ": " + e.Message }

func refuse(code, format string, args ...any) *apiError {
	return &apiError{Code: code, Message: fmt.Sprintf(format, args...), status: http.StatusBadRequest}
}

func (e *apiError) withStatus(status int) *apiError {
	e.status = status
	return e
}

func clientError(format string, args ...any) *apiError {
	return refuse("ClientException", format, args...)
}

func invalid(format string, args ...any) *apiError {
	return refuse("InvalidParameterException", format, args...)
}

// failure is an item of a batch that could not be served.
type failure struct {
	ARN    string `json:"arn,omitempty"`
	Reason string `json:"reason"`
}

func missing(arn string) failure { return failure{ARN: arn, Reason: "MISSING"} }

// epochTime is a time as epoch seconds.
type epochTime time.Time

func (s epochTime) IsZero() bool { return time.Time(s).IsZero() }

func (s epochTime) MarshalJSON() ([]byte, error) {
	ms := time.Time(s).UnixMilli()
	return fmt.Appendf(nil, "%d.%03d", ms/1000, ms%1000), nil
}

// reached reports whether a moment is set and has come.
func reached(moment, now time.Time) bool { return !moment.IsZero() && !moment.After(now) }

// ifReached returns a moment if it has come, and else the zero time.
func ifReached(moment, now time.Time) time.Time {
	if reached(moment, now) {
		return moment
	}
	return time.Time{}
}

// list is a slice that is written as [] when it is nil.
type list[T any] []T

func (l list[T]) MarshalJSON() ([]byte, error) {
	if l == nil {
		return []byte("[]"), nil
	}
	return json.Marshal([]T(l))
}

// object is a JSON object whose unknown members survive an edit.
type object map[string]json.RawMessage

func (o object) set(key string, value any) { o[key] = encode(value) }

func (o object) setDefault(key string, value any) {
	if !given(o[key]) {
		o.set(key, value)
	}
}

func given(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }

// decoded reads JSON whose shape has been checked before; what is absent gives the zero value.
func decoded[T any](raw json.RawMessage) (value T) {
	_ = json.Unmarshal(raw, &value)
	return value
}

func encode(value any) json.RawMessage { return must(json.Marshal(value)) }

// sameJSON compares two documents, taking an absent one for an empty list.
func sameJSON(a, b json.RawMessage) bool {
	return reflect.DeepEqual(decoded[any](orEmptyList(a)), decoded[any](orEmptyList(b)))
}

func orEmptyList(raw json.RawMessage) json.RawMessage {
	if given(raw) {
		return raw
	}
	return json.RawMessage("[]")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic("awssim: " + err.Error())
	}
	return value
}

func valueOr[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func lastSegment(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// paging is the part of a list request that selects a page.
type paging struct {
	MaxResults *int
	NextToken  string
}

// page cuts a page from items. Its token names the first item of the next page, so that an item
// added meanwhile does not shift the pages; if that item has gone, its position is used.
func page[T any](r *request, p paging, defaultSize int, items []T, key func(T) string) (list[T], string, error) {
	return pageUpTo(100, r, p, defaultSize, items, key)
}

// pageUpTo is page for an API with another limit than ECS's.
func pageUpTo[T any](limit int, r *request, p paging, defaultSize int, items []T, key func(T) string) (list[T], string, error) {
	size := valueOr(p.MaxResults, defaultSize)
	if size < 1 || size > limit {
		return nil, "", invalid("maxResults must be between 1 and %d.", limit)
	}
	from := 0
	if p.NextToken != "" {
		var first string
		token, _ := base64.RawURLEncoding.DecodeString(p.NextToken)
		if _, err := fmt.Sscanf(string(token), "%d %q", &from, &first); err != nil || from < 0 {
			return nil, "", invalid("Invalid token.")
		}
		if i := slices.IndexFunc(items, func(item T) bool { return key(item) == first }); i >= 0 {
			from = i
		}
		from = min(from, len(items))
	}
	to := from + min(size, cmp.Or(r.cloud.options.LongestPage, size))
	if to >= len(items) {
		return items[from:], "", nil
	}
	return items[from:to], base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %q", to, key(items[to]))), nil
}

func itself(s string) string { return s }
