package awssim

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
)

const collisionMessage = "Too many concurrent attempts to create a new revision of the specified family."

type family struct {
	region    *Region
	name      string
	busyUntil time.Time
	latest    int
	stored    map[int]*revision
	// A seeded history is not stored: a revision that is missing here is made when it is read,
	// from the next of these.
	templates []*revision
	services  []*service // those that ever deployed it
}

type revision struct {
	definition
	family                   *family
	number                   int
	document                 json.RawMessage // normalized, without the members that ECS adds
	tags                     []tag
	origin                   Origin
	registeredBy             string
	registered, deregistered time.Time
}

func (v *revision) name() string { return v.family.revisionName(v.number) }
func (v *revision) arn() string  { return v.family.region.arn("ecs", "task-definition/"+v.name()) }

func (f *family) revisionName(number int) string { return f.name + ":" + strconv.Itoa(number) }

func (r *Region) family(name string) *family {
	if r.families[name] == nil {
		r.families[name] = &family{region: r, name: name, stored: map[int]*revision{}}
	}
	return r.families[name]
}

func (f *family) revision(number int) *revision {
	if v := f.stored[number]; v != nil || number < 1 || number > f.latest {
		return v
	}
	template := f.templates[slices.IndexFunc(f.templates, func(t *revision) bool { return t.number > number })]
	repository, _ := splitImage(template.ContainerDefinitions[0].Image)
	v := &revision{
		family: f, number: number, origin: BySeed, registeredBy: template.registeredBy,
		document:   withImage(template.document, repository+":old-"+strconv.Itoa(number)),
		registered: template.registered.Add(-time.Duration(template.number-number) * time.Hour),
	}
	v.definition = decoded[definition](v.document)
	f.stored[number] = v
	return v
}

// status is empty for a revision that did not exist at the time.
func (f *family) status(number int, at time.Time) string {
	v := f.stored[number]
	registeredLater := v != nil && v.registered.After(at)
	switch {
	case number < 1 || number > f.latest || registeredLater:
		return ""
	case v != nil && reached(v.deregistered, at):
		return "INACTIVE"
	}
	return "ACTIVE"
}

func (f *family) newestActive(at time.Time) int {
	number := f.latest
	for number > 0 && f.status(number, at) != "ACTIVE" {
		number--
	}
	return number
}

// findRevision resolves an ARN, a "family:7" or a family, or returns nil.
func (r *Region) findRevision(ref string, at time.Time) *revision {
	name, digits, numbered := strings.Cut(r.localName("task-definition", ref), ":")
	f := r.families[name]
	if f == nil {
		return nil
	}
	number, _ := strconv.Atoi(digits)
	if !numbered {
		number = f.newestActive(at)
	}
	if f.status(number, at) == "" {
		return nil
	}
	return f.revision(number)
}

// register stores a definition, after as many made-up older revisions as history says.
func (r *request) register(document json.RawMessage, history int) (*revision, error) {
	var in struct {
		definition
		Tags []tag
	}
	if err := json.Unmarshal(document, &in); err != nil {
		return nil, refuse("SerializationException", "%v", err)
	}
	doc := decoded[object](document)
	switch {
	case !given(doc["containerDefinitions"]): // ECS, unlike encoding/json, minds the case of a key
		return nil, clientError("Container list cannot be empty.")
	case len(document) > 64<<10:
		return nil, clientError("Actual length: '%d'. Max allowed length is '65536' bytes.", len(document))
	case in.Tags != nil && len(in.Tags) == 0:
		return nil, clientError("Tags can not be empty.")
	}
	tags, err := withTags(nil, in.Tags)
	if err := cmp.Or(in.validate(), err); err != nil {
		return nil, err
	}
	delete(doc, "tags")
	r.normalize(doc, &in.definition)
	f := r.family(in.Family)
	f.latest += history + 1
	v := &revision{family: f, number: f.latest, document: encode(doc), tags: tags, origin: r.origin, registeredBy: r.caller, registered: r.now}
	v.definition = decoded[definition](v.document)
	f.stored[v.number] = v
	if history > 0 {
		f.templates = append(f.templates, v)
	}
	return v, nil
}

type definitionReply struct {
	TaskDefinition object    `json:"taskDefinition"`
	Tags           list[tag] `json:"tags"`
}

func (v *revision) reply(at time.Time, tags []tag) definitionReply {
	doc := decoded[object](v.document)
	doc.set("taskDefinitionArn", v.arn())
	doc.set("revision", v.number)
	doc.set("status", v.family.status(v.number, at))
	doc.set("registeredAt", epochTime(v.registered))
	doc.set("registeredBy", v.registeredBy)
	doc.set("requiresAttributes", []map[string]string{{"name": "com.amazonaws.ecs.capability.docker-remote-api.1.18"}})
	doc.set("compatibilities", []string{"EC2"})
	if v.validateFargate() == nil {
		doc.set("compatibilities", []string{"EC2", "FARGATE"})
	}
	if reached(v.deregistered, at) {
		doc.set("deregisteredAt", epochTime(v.deregistered))
	}
	return definitionReply{doc, tags}
}

func registerTaskDefinition(r *request, in json.RawMessage) (definitionReply, error) {
	v, err := r.register(in, 0)
	if err != nil {
		return definitionReply{}, err
	}
	return v.reply(r.now, v.tags), nil
}

type definitionRequest struct {
	TaskDefinition string
	Include        []string
}

func describeTaskDefinition(r *request, in definitionRequest) (definitionReply, error) {
	v := r.findRevision(in.TaskDefinition, r.asOf)
	if v == nil {
		return definitionReply{}, clientError("Unable to describe task definition.")
	}
	return v.reply(r.asOf, tagsIfIncluded(in.Include, v.tags)), nil
}

func deregisterTaskDefinition(r *request, in definitionRequest) (definitionReply, error) {
	if !strings.Contains(lastSegment(in.TaskDefinition), ":") {
		return definitionReply{}, invalid("Revision is missing.")
	}
	v := r.findRevision(in.TaskDefinition, r.now)
	if v == nil {
		return definitionReply{}, clientError("The specified task definition does not exist.")
	}
	v.deregistered = cmp.Or(v.deregistered, r.now)
	return v.reply(r.now, nil), nil
}

type definitionFilter struct {
	paging
	FamilyPrefix, Status, Sort string
}

func listTaskDefinitions(r *request, in definitionFilter) (out struct {
	ARNs      list[string] `json:"taskDefinitionArns"`
	NextToken string       `json:"nextToken,omitempty"`
}, err error) {
	type entry struct {
		family *family
		number int
	}
	names := []string{in.FamilyPrefix} // a whole name, despite what it is called
	if in.FamilyPrefix == "" {
		names = sortedKeys(r.families)
	}
	var entries []entry
	for _, name := range names {
		f := r.families[name]
		for number := 1; f != nil && number <= f.latest; number++ {
			if f.status(number, r.asOf) == cmp.Or(in.Status, "ACTIVE") {
				entries = append(entries, entry{f, number})
			}
		}
	}
	if in.Sort == "DESC" {
		slices.Reverse(entries)
	}
	name := func(e entry) string { return e.family.revisionName(e.number) }
	entries, out.NextToken, err = page(r, in.paging, 100, entries, name)
	for _, e := range entries {
		out.ARNs = append(out.ARNs, r.arn("ecs", "task-definition/"+name(e)))
	}
	return out, err
}

func listTaskDefinitionFamilies(r *request, in definitionFilter) (out struct {
	Families  list[string] `json:"families"`
	NextToken string       `json:"nextToken,omitempty"`
}, err error) {
	names := slices.DeleteFunc(sortedKeys(r.families), func(name string) bool {
		f := r.families[name]
		active := f.newestActive(r.asOf) > 0
		unwantedInactive := in.Status == "ACTIVE" && !active
		unwantedActive := in.Status == "INACTIVE" && active
		return !strings.HasPrefix(name, in.FamilyPrefix) || f.status(1, r.asOf) == "" || unwantedInactive || unwantedActive
	})
	out.Families, out.NextToken, err = page(r, in.paging, 100, names, itself)
	return out, err
}
