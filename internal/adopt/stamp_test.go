package adopt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/sandbox/awssim"
	"github.com/slipway/slipway/internal/spec"
)

func TestSlipwaysOwnTagsAreNotAdopted(t *testing.T) {
	inScene(t, func(s *scene) {
		s.opts.Azure = spec.Azure{}
		s.aws.Tag("task-definition/"+s.aws.AddService(awssim.Service{Name: "web"}), map[string]string{"slipway:message": "why", "team": "kept"})
		s.aws.Tag("service/prod/web", map[string]string{"slipway:lock": "why", "team": "kept"})
		s.adopt()
		var written []byte
		for _, path := range s.files() {
			content, _ := os.ReadFile(filepath.Join(s.opts.Dir, path))
			written = append(written, content...)
		}
		if text := string(written); strings.Contains(text, "slipway:lock") || strings.Contains(text, "slipway:message") || strings.Count(text, "kept") != 2 {
			s.Error(text)
		}
	})
}
