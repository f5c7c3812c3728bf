package awssim

import (
	"encoding/json"
	"time"
)

// A Release is a deployment that somebody else makes: a copy of a service's definition, with the
// first container on another image.
type Release struct {
	Image string
	// By is the name of the role, and of its session, that registers the revision.
	By   string
	Tags map[string]string
	// Ago is how long before now a seeded one began. It must be long enough for it to have ended.
	Ago time.Duration
}

// RegisterRelease registers the revision of a release, as a copy of another, and returns it.
func (r *Region) RegisterRelease(from string, release Release) string {
	return asOutsider(r, func(req *request) (*revision, error) {
		v := r.findRevision(from, req.now)
		if v == nil {
			return nil, clientError("there is no revision %s", from)
		}
		return req.registerRelease(v.document, release, req.now)
	}).name()
}

func (r *request) registerRelease(document json.RawMessage, release Release, at time.Time) (*revision, error) {
	as := r.actAs(r.origin, at)
	as.caller = r.globalARN("sts", "assumed-role/"+release.By+"/"+release.By)
	var members object
	must(0, json.Unmarshal(withImage(document, release.Image), &members))
	var tags []map[string]string
	for _, key := range sortedKeys(release.Tags) {
		tags = append(tags, map[string]string{"key": key, "value": release.Tags[key]})
	}
	if tags != nil {
		members.set("tags", tags)
	}
	return as.register(encode(members), 0)
}
