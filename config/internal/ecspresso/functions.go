package ecspresso

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/slipway/slipway/config/internal/ecspresso/render"
	"github.com/slipway/slipway/config/internal/tree"
	"github.com/slipway/slipway/config/internal/vars"
	"github.com/slipway/slipway/internal/spec"
)

// A value is JSON.
type value json.RawMessage

func stringValue(s string) value {
	quoted, _ := json.Marshal(s) // a string always has a JSON form
	return quoted
}

// text returns a string as it is, and any other value as JSON.
func (v value) text() string {
	var s string
	if v[0] != '"' || json.Unmarshal(v, &s) != nil {
		return string(v)
	}
	return s
}

// A function is what a template or Jsonnet can call.
type function struct {
	// plugin is the one that a config must list to have it, or "" if it is always there.
	plugin string
	// arity is the number of arguments. A template may give from fewest to most, where most is set.
	arity, fewest, most int
	// only is set on a function that one language lacks.
	only    render.Language
	formats bool
	call    func(call) (value, error)
}

// A call is one use of a function.
type call struct {
	*pass
	language render.Language
	// args is the text of each of values.
	args   []string
	values []json.RawMessage
}

const unlimited = 1 << 20

// builtins are ecspresso's functions by their plain names. Those of tfstate get their call from
// the plugin that names a state.
var builtins = map[string]function{
	"env":                {arity: 2, fewest: 1, most: unlimited, call: env},
	"must_env":           {arity: 1, call: mustEnv},
	"ssm":                {arity: 1, fewest: 1, most: 2, call: asking("ssm")},
	"ssm_list":           {arity: 2, only: render.Jsonnet, call: asking("ssm")},
	"secretsmanager_arn": {arity: 1, call: asking("secretsmanager_arn")},
	"cfn_output":         {plugin: "cloudformation", arity: 2, call: asking("cfn_output")},
	"cfn_export":         {plugin: "cloudformation", arity: 1, call: asking("cfn_export")},
	"tfstate":            {plugin: "tfstate", arity: 1},
	"tfstatef":           {plugin: "tfstate", arity: 1, only: render.Template, formats: true},
}

// A callError is the failure of a function.
type callError struct {
	call string
	err  error
}

func (e *callError) Error() string { return e.call + ": " + e.err.Error() }
func (e *callError) Unwrap() error { return e.err }

// A setupError is the failure of a call that every other call of its plugin would repeat.
type setupError struct{ message string }

func (e *setupError) Error() string { return e.message }

// funcs returns what the pass's text may call.
func (p *pass) funcs(language render.Language) map[string]render.Func {
	all := maps.Clone(builtins)
	for name, f := range all {
		if f.plugin != "" {
			f.call = func(call) (value, error) {
				return nil, &setupError{fmt.Sprintf("the config lists no %s plugin without a func_prefix; add one under plugins", f.plugin)}
			}
			all[name] = f
		}
	}
	maps.Copy(all, p.plugins)
	funcs := map[string]render.Func{}
	for name, f := range all {
		if f.only == "" || f.only == language {
			funcs[name] = render.Func{Arity: f.arity, Formats: f.formats, Call: func(args []json.RawMessage) (json.RawMessage, error) {
				result, err := call{pass: p, language: language, values: args}.invoke(name, f)
				return json.RawMessage(result), err
			}}
		}
	}
	return funcs
}

func (c call) invoke(name string, f function) (result value, err error) {
	for _, arg := range c.values {
		c.args = append(c.args, value(arg).text())
		name += " " + c.quote(value(arg).text())
	}
	fewest, most := f.arity, f.arity
	if f.most > 0 {
		fewest, most = f.fewest, f.most
	}
	switch given := len(c.args); {
	case c.reportedCalls[name]:
		return c.placeholder(), nil
	case given < fewest || given > most:
		err = fmt.Errorf("the number of arguments must be %d, not %d", min(max(given, fewest), most), given)
	default:
		result, err = f.call(c)
	}
	if err != nil {
		return nil, &callError{name, err}
	}
	return result, nil
}

// quote names an argument in a message, unless it is made from a secret.
func (p *pass) quote(arg string) string {
	if p.holdsSecret(arg) {
		return "(a secret)"
	}
	return tree.Quote(arg)
}

// env is the first variable that is not empty, else its last argument. A template takes every
// argument for a name, the last one too; Jsonnet has one name, and a default of any type.
func env(c call) (value, error) {
	names, fallback := c.args, stringValue(c.args[len(c.args)-1])
	if c.language == render.Jsonnet {
		names, fallback = c.args[:1], value(c.values[1])
	}
	for _, name := range names {
		if set, _ := c.getenv(name); set != "" {
			return c.variable(name, set), nil
		}
	}
	return fallback, nil
}

func mustEnv(c call) (value, error) {
	set, ok := c.getenv(c.args[0])
	if !ok {
		return nil, errors.New("the variable is not set; export it, or put it in a file for --envfile")
	}
	return c.variable(c.args[0], set), nil
}

// variable returns an environment variable's value, which is a secret where a manifest's would be.
func (p *pass) variable(name, set string) value {
	if set != "" && vars.LooksSecret(name, set) {
		return p.secret(set)
	}
	return stringValue(set)
}

// asking returns a function that asks AWS, with a name and perhaps a key.
func asking(kind string) func(call) (value, error) {
	return func(c call) (value, error) {
		q := Question{Kind: kind, Name: c.args[0], Where: c.where}
		if len(c.args) > 1 {
			q.Key = c.args[1]
		}
		answer, known, err := c.ask(q)
		switch {
		case err != nil:
			return nil, err
		case !known:
			return c.placeholder(), nil
		case kind == "ssm":
			return c.secret(answer), nil
		}
		return stringValue(answer), nil
	}
}

// ask returns AWS's answer, or that it is not known: offline, and in a check-only pass unless it was asked before.
func (p *pass) ask(q Question) (answer string, known bool, err error) {
	q.Where = spec.AWS{Region: q.Where.Region, Profile: q.Where.Profile, RoleARN: q.Where.RoleARN}
	if answer, known = p.answers[q]; known || p.checkOnly {
		return answer, known, nil
	}
	if p.opts.Lookup == nil {
		p.unanswered[strings.Replace(q.Kind, "s3", "the Terraform state in S3", 1)] = true
		return "", false, nil
	}
	if answer, err = p.opts.Lookup(p.ctx, q); err != nil {
		return "", false, err
	}
	p.answers[q] = answer
	return answer, true, nil
}
