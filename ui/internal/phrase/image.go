package phrase

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/engine/event"
	"github.com/slipway/slipway/internal/text"
	"github.com/slipway/slipway/ui/internal/board"
	"github.com/slipway/slipway/ui/internal/theme"
)

const (
	// digestLength is how much of a digest is shown: as much as Docker shows.
	digestLength = 12
	// mostImages is how many images are named before the rest are counted.
	mostImages = 3
)

// An image is a reference in two parts.
type image struct {
	repository string
	// version is ":tag", "@digest" or both, or empty.
	version string
}

func parseImage(reference string) image {
	name, digest, pinned := strings.Cut(reference, "@")
	parsed := image{repository: name}
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, '/') {
		parsed = image{name[:colon], name[colon:]}
	}
	if pinned {
		parsed.version += fmt.Sprintf("@%.*s", digestLength, strings.TrimPrefix(digest, "sha256:"))
	}
	return parsed
}

func (i image) brief() string { return path.Base(i.repository) + i.version }

// tag is what tells the image from others of its repository.
func (i image) tag() string { return cmp.Or(strings.TrimPrefix(i.version, ":"), "latest") }

// Image returns an image without its registry and path, and with its digest shortened.
func Image(reference string) string {
	if reference == "" {
		return ""
	}
	return parseImage(reference).brief()
}

// MainImage returns the image of the main container, and counts the other images: "shop:v101 +1".
func MainImage(images event.Images, main string) string {
	brief := Images(nil, images, main)
	if distinct := slices.Compact(slices.Sorted(maps.Values(images))); len(distinct) > 1 {
		brief += fmt.Sprintf(" +%d", len(distinct)-1)
	}
	return brief
}

// imageMove returns "shop:v100 → v101", or the one image if there are not two.
func imageMove(from, to string) string {
	old, next := parseImage(from), parseImage(to)
	switch {
	case from == "" || from == to:
		return Image(to)
	case old.repository == next.repository:
		return old.brief() + " → " + next.tag()
	case path.Base(old.repository) == path.Base(next.repository):
		return old.repository + old.version + " → " + next.repository + next.version
	}
	return old.brief() + " → " + next.brief()
}

// A pair is the images before and after a change. Either may be unknown.
type pair struct {
	from, to event.Images
	main     string
}

// changed returns the containers of to whose image is not the same in from, the main one first.
func (p pair) changed() []string {
	if len(p.from) == 0 {
		return nil
	}
	return slices.DeleteFunc(p.containers(), func(name string) bool { return p.from[name] == p.to[name] })
}

func (p pair) containers() []string {
	names := slices.Sorted(maps.Keys(p.to))
	if i := slices.Index(names, p.main); i > 0 {
		names = slices.Insert(slices.Delete(names, i, i+1), 0, p.main)
	}
	return names
}

// shown returns the containers that changed, or else the main one.
func (p pair) shown() []string {
	if changed := p.changed(); len(changed) > 0 {
		return changed
	}
	all := p.containers()
	return all[:min(1, len(all))]
}

// list words each container that is shown. Those that read the same are named once.
func (p pair) list(word func(from, to string) string) string {
	var words []string
	for _, name := range p.shown() {
		if w := word(p.from[name], p.to[name]); !slices.Contains(words, w) {
			words = append(words, w)
		}
	}
	return text.Some(words, mostImages)
}

func (p pair) move() string { return p.list(imageMove) }

func (p pair) newImages() string { return p.list(func(_, to string) string { return Image(to) }) }

func (p pair) newTags() string {
	return p.list(func(_, to string) string { return parseImage(to).tag() })
}

// Images returns the images of to that differ in from, as in "shop:v100 → v101", or else the image
// of the main container. from may be nil, and main unknown.
func Images(from, to event.Images, main string) string { return pair{from, to, main}.move() }

// alone pairs one of a row's revisions with the other end of the row's try, so that the containers
// shown for it are those that the try changes.
func alone(row *board.Row, revision string) pair {
	images := row.Images(revision)
	other, wanted := row.Wanted()
	if revision == row.From {
		other = wanted
	}
	return pair{other, images, row.Main}
}

// RevisionImages returns the images to show beside one of a row's revisions.
func RevisionImages(row *board.Row, revision string) string { return alone(row, revision).newImages() }

// WantedImages returns the images that a row's try changes, and nothing if it changes none.
func WantedImages(row *board.Row) string {
	from, to := row.Wanted()
	if p := (pair{from, to, row.Main}); len(p.changed()) > 0 {
		return p.move()
	}
	return ""
}

// EndImages returns the images that a step has ended on: with those that it came from, or with those
// that it set out to run and does not.
func EndImages(row *board.Row) string {
	from, wanted := row.Wanted()
	if row.Result == nil {
		return Images(from, wanted, row.Main)
	}
	serving, ended := row.Result.Serving, row.Result.Images
	if len(ended) == 0 {
		ended = row.Images(serving)
	}
	onWanted := serving == "" || serving == row.To
	switch {
	case len(ended) > 0:
	case row.Result.Verdict.OK() && onWanted:
		ended = wanted
	case serving != "" && serving == row.From:
		ended = from
	}
	if meant := (pair{from, wanted, row.Main}); len(ended) == 0 && len(meant.changed()) > 0 {
		return "meant to run " + meant.newImages()
	}
	if missed := (pair{ended, wanted, row.Main}); !row.Result.Verdict.OK() && len(missed.changed()) > 0 {
		return pair{wanted, ended, row.Main}.newImages() + " (not " + missed.list(otherImage) + ")"
	}
	return Images(from, ended, row.Main)
}

// otherImage names to for a reader who has just read from.
func otherImage(from, to string) string {
	if parseImage(from).repository == parseImage(to).repository {
		return parseImage(to).tag()
	}
	return Image(to)
}

// mentions returns where a text names revisions of the row.
func mentions(row *board.Row, s string) [][]int {
	return slices.DeleteFunc(text.Revisions(s), func(at []int) bool { return !row.Names(s[at[0]:at[1]]) })
}

// WithImages puts its images after the first mention of each of the row's revisions in a text. The
// row may be nil.
func WithImages(row *board.Row, s string) string {
	if row == nil {
		return s
	}
	found := mentions(row, s)
	names := make([]string, len(found))
	for i, at := range found {
		names[i] = s[at[0]:at[1]]
	}
	var out strings.Builder
	var copied int
	for i, at := range found {
		startsMove := i+1 < len(found) && s[at[1]:found[i+1][0]] == " → "
		if startsMove || slices.Index(names, names[i]) < i {
			continue
		}
		p, word := alone(row, names[i]), pair.newImages
		if endsMove := i > 0 && s[found[i-1][1]:at[0]] == " → "; endsMove {
			p.from, word = row.Images(names[i-1]), pair.move
		} else if other := slices.IndexFunc(names, func(name string) bool { return name != names[i] }); other >= 0 {
			p.from = row.Images(names[other])
		}
		out.WriteString(s[copied:at[1]] + bracket(word(p)))
		copied = at[1]
	}
	return out.String() + s[copied:]
}

func bracket(s string) string {
	if s == "" {
		return ""
	}
	return " (" + s + ")"
}

// ShortRevision leaves out a revision's family, unless that is short.
func ShortRevision(revision string) string {
	const shortFamily = 6
	if colon := strings.LastIndexByte(revision, ':'); colon > shortFamily {
		return "…" + revision[colon:]
	}
	return revision
}

// ShortRevisions is [ShortRevision] for each of the row's revisions in a text.
func ShortRevisions(row *board.Row, s string) string {
	for _, at := range slices.Backward(mentions(row, s)) {
		s = s[:at[0]] + ShortRevision(s[at[0]:at[1]]) + s[at[1]:]
	}
	return s
}

// Versions returns ever shorter ways to say that a row goes from one revision to another, or is on
// one if from is empty. The last holds only what is new: the tag, or else the revision's number.
func Versions(row *board.Row, from, to string) []string {
	p, short := alone(row, to), ShortRevision(to)
	images := p.newImages()
	if from != "" && from != to {
		p.from = row.Images(from)
		images = p.move()
	}
	if images == "" {
		return []string{Move(from, to), to, short}
	}
	tags := theme.Cut(p.newTags(), digestLength+1)
	forms := []string{
		Move(from, to) + bracket(images), to + bracket(images), short + bracket(images),
		short + bracket(p.newImages()), short + bracket(p.newTags()), short + bracket(tags),
	}
	if onlyRevisionIsNew := from != "" && from != to && len(p.changed()) == 0; onlyRevisionIsNew {
		return append(forms, short)
	}
	return append(forms, tags)
}
