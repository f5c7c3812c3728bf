package ecspresso

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway/slipway/config/internal/ecspresso/render"
	"github.com/slipway/slipway/config/internal/ecspresso/tfstate"
	"github.com/slipway/slipway/config/internal/shape"
	"github.com/slipway/slipway/config/internal/tree"
	"github.com/slipway/slipway/config/internal/vars"
	"github.com/slipway/slipway/internal/spec"
)

const (
	maxState   = 64 << 20
	pullAdvice = "run `terraform state pull > state.json`, and pass --tfstate state.json"
)

var stateShape = structure(
	shape.Member{Name: "path", Shape: shape.Text},
	shape.Member{Name: "url", Shape: shape.Text},
	// A state is read only when a value is looked up in it, and then it cannot be done without.
	shape.Member{Name: "optional", Shape: shape.Truth},
)

// A stateSource is where a Terraform state is. One of its fields is set.
type stateSource struct {
	file   string
	object Question
	// foreign is the URL of a backend that slipway does not read. It may hold a password.
	foreign string
}

func (src stateSource) String() string {
	switch {
	case src.foreign != "":
		scheme, _, _ := strings.Cut(src.foreign, "://")
		return scheme + "://…"
	case src.object.Name != "":
		return "s3://" + src.object.Name + "/" + src.object.Key
	}
	return src.file
}

// stateLookup returns the function that looks an address up in a tfstate plugin's state.
func (s *scope) stateLookup(plugin *tree.Node) func(call) (value, error) {
	src := s.stateSource(plugin)
	s.sources = append(s.sources, src)
	return func(c call) (value, error) {
		state, err := c.chooseState(src)
		if err != nil {
			return nil, err
		}
		if state == nil {
			return c.placeholder(), nil
		}
		address := c.args[0]
		if c.language == render.Template {
			address = strings.ReplaceAll(address, "'", `"`)
		}
		found, err := state.Lookup(address)
		switch {
		case c.usedPlaceholder && isPlaceholder(address):
			return c.placeholder(), nil
		case err != nil:
			return nil, err
		}
		result := value(found.JSON)
		for _, secret := range found.Secrets {
			if c.checkOnly && bytes.Equal(secret, result) {
				return c.placeholder(), nil
			}
			c.keepSecret(value(secret).text())
		}
		// A state marks only what Terraform knew to be sensitive when it wrote it.
		if result[0] == '"' && vars.LooksSecret(strings.Trim(address[strings.LastIndexAny(address, ".[")+1:], `"]`), result.text()) {
			return c.secret(result.text()), nil
		}
		if c.language == render.Template {
			return stringValue(result.text()), nil
		}
		return result, nil
	}
}

func (s *scope) stateSource(plugin *tree.Node) stateSource {
	before := s.faults.Count()
	settings := s.conform(plugin.Get("config"), stateShape, "the tfstate plugin's config")
	if file := settings.Get("path").Str(); file != "" {
		return stateSource{file: s.resolve(file)}
	}
	url := settings.Get("url").Str()
	switch scheme, rest, isURL := strings.Cut(url, "://"); {
	case url == "":
		if s.faults.Count() == before {
			s.faults.Add(plugin.At, "the tfstate plugin needs config.path or config.url, without look-ups in them; add one")
		}
		return stateSource{}
	case !isURL:
		return stateSource{file: filepath.FromSlash(url)}
	case scheme == "file":
		return stateSource{file: filepath.FromSlash(rest)}
	case scheme == "s3":
		bucket, key, _ := strings.Cut(rest, "/")
		if bucket == "" || key == "" {
			s.faults.Add(settings.Get("url").At, "this URL names no object; write s3://BUCKET/KEY")
		}
		return stateSource{object: Question{Kind: "s3", Name: bucket, Key: key, Where: s.where}}
	}
	return stateSource{foreign: url}
}

// chooseState returns the state at src or the one that --tfstate puts in its place, or nil offline.
// The flag stands for the project's state that slipway cannot read, else for its only one, and
// never for two: the same address in the wrong state would deploy a wrong value.
func (p *pass) chooseState(src stateSource) (*tfstate.State, error) {
	hasForeign := slices.ContainsFunc(p.sources, func(src stateSource) bool { return src.foreign != "" })
	if p.opts.TFState != "" && (src.foreign != "" || !hasForeign) {
		identity := src
		identity.object.Where = spec.AWS{}
		if p.replaced = cmp.Or(p.replaced, identity); p.replaced != identity {
			return nil, &setupError{fmt.Sprintf("--tfstate cannot stand for two states, %s and %s; name a file in each plugin's config.path", p.replaced, src)}
		}
		src = stateSource{file: p.opts.TFState}
	}
	state, err := p.readState(src)
	if err == nil && state != nil && state.Backend != nil {
		var kept stateSource
		if kept, err = p.follow(src, state.Backend); err == nil {
			state, err = p.readState(kept)
			src = kept
		}
	}
	if err != nil {
		return nil, &setupError{fmt.Sprintf("cannot read the Terraform state %s: %v", src, err)}
	}
	return state, nil
}

func (p *pass) readState(src stateSource) (*tfstate.State, error) {
	if state, ok := p.states[src]; ok {
		return state, nil
	}
	var content string
	switch {
	case src.foreign != "":
		return nil, errors.New("its backend is not supported; " + pullAdvice)
	case src.file == "":
		object, known, err := p.ask(src.object)
		if !known {
			return nil, err
		}
		content = object
	default:
		data, err := p.opts.Open.ReadFileUpTo(p.locate(src.file), maxState)
		if err != nil {
			return nil, fmt.Errorf("%w, or %s", err, pullAdvice)
		}
		if content, err = decode(src.file, data); err != nil {
			return nil, err
		}
	}
	state, err := tfstate.Parse([]byte(content))
	if err == nil {
		p.states[src] = state
	}
	return state, err
}

// follow returns where the backend that a .terraform/terraform.tfstate names keeps the state of
// the current workspace.
func (p *pass) follow(pointer stateSource, backend *tfstate.Backend) (stateSource, error) {
	dir, config := filepath.Dir(pointer.file), backend.Config
	workspace, _ := p.getenv("TF_WORKSPACE")
	if workspace == "" {
		selected, _ := p.opts.Open.ReadFile(p.locate(filepath.Join(dir, "environment"))) // absent in the default workspace
		workspace = cmp.Or(strings.TrimSpace(string(selected)), "default")
	}
	switch backend.Type {
	case "s3":
		q := Question{Kind: "s3", Name: config.Bucket, Key: config.Key, Where: p.where}
		q.Where.Region = cmp.Or(config.Region, q.Where.Region)
		if workspace != "default" {
			q.Key = path.Join(cmp.Or(config.WorkspaceKeyPrefix, "env:"), workspace, q.Key)
		}
		return stateSource{object: q}, nil
	case "local":
		file := cmp.Or(config.Path, "terraform.tfstate")
		if workspace != "default" {
			file = filepath.Join(cmp.Or(config.WorkspaceDir, "terraform.tfstate.d"), workspace, "terraform.tfstate")
		}
		if !filepath.IsAbs(file) {
			file = filepath.Join(dir, "..", file)
		}
		return stateSource{file: file}, nil
	}
	return stateSource{}, fmt.Errorf("its backend %s is not supported; %s", tree.Quote(backend.Type), pullAdvice)
}
