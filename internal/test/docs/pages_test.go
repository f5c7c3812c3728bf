package docs

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/russross/blackfriday/v2"

	"github.com/slipway/slipway/internal/test/clitest"
)

// A page is what can be checked in a Markdown file.
type page struct {
	path    string
	blocks  []block
	links   []string
	anchors []string
}

// A block is fenced code. Its name is its page and its place among that page's blocks.
type block struct{ name, language, text string }

var (
	htmlLink    = regexp.MustCompile(`\b(?:src|href)="([^"]+)"`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func pages(t *testing.T) (all []page) {
	t.Helper()
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(clitest.Root(), pattern))
		if len(paths) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		for _, path := range paths {
			all = append(all, readPage(t, path))
		}
	}
	return all
}

func readPage(t *testing.T, path string) page {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	p := page{path: path}
	parser := blackfriday.New(blackfriday.WithExtensions(blackfriday.CommonExtensions))
	parser.Parse([]byte(strings.ReplaceAll(string(content), "\r\n", "\n"))).Walk(func(node *blackfriday.Node, entering bool) blackfriday.WalkStatus {
		if entering {
			p.add(node)
		}
		return blackfriday.GoToNext
	})
	return p
}

func (p *page) add(node *blackfriday.Node) {
	switch node.Type {
	case blackfriday.CodeBlock:
		name := fmt.Sprintf("%s,block-%d", filepath.Base(p.path), len(p.blocks)+1)
		p.blocks = append(p.blocks, block{name, string(node.Info), string(node.Literal)})
	case blackfriday.Link, blackfriday.Image:
		p.links = append(p.links, string(node.Destination))
	case blackfriday.HTMLBlock, blackfriday.HTMLSpan:
		for _, match := range htmlLink.FindAllSubmatch(node.Literal, -1) {
			p.links = append(p.links, string(match[1]))
		}
	case blackfriday.Heading:
		p.anchors = append(p.anchors, anchor(node))
	}
}

// anchor returns the fragment that GitHub gives a heading.
func anchor(heading *blackfriday.Node) string {
	var title []byte
	heading.Walk(func(node *blackfriday.Node, _ bool) blackfriday.WalkStatus {
		title = append(title, node.Literal...)
		return blackfriday.GoToNext
	})
	return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(string(title)), ""), " ", "-")
}

func TestRelativeLinksResolve(t *testing.T) {
	checked := 0
	for _, p := range pages(t) {
		for _, link := range p.links {
			address, err := url.Parse(link)
			if err != nil {
				t.Errorf("%s: %v", p.path, err)
				continue
			} else if address.IsAbs() {
				continue
			}
			checked++
			target := p.path
			if address.Path != "" {
				target = filepath.Join(filepath.Dir(p.path), address.Path)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", p.path, link)
			} else if address.Fragment != "" && filepath.Ext(target) == ".md" && !slices.Contains(readPage(t, target).anchors, address.Fragment) {
				t.Errorf("%s links to %s, but there is no such heading", p.path, link)
			}
		}
	}
	if checked == 0 {
		t.Error("found no link to check")
	}
}
