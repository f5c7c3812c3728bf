package text

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"
)

func unquoted(s string) string { return s[1 : len(s)-1] }

var encoders = map[string]func(string) string{
	"nothing": func(s string) string { return s },
	"JSON": func(s string) string {
		quoted, _ := json.Marshal(s)
		return unquoted(string(quoted))
	},
	"Go":         func(s string) string { return unquoted(strconv.Quote(s)) },
	"Go ASCII":   func(s string) string { return unquoted(strconv.QuoteToASCII(s)) },
	"JSON ASCII": strings.NewReplacer(`\`, `\\`, `"`, `\"`, "/", `\/`, "\t", `\t`, "é", `\u00E9`, "🔑", `\ud83d\udd11`).Replace,
	"query":      url.QueryEscape,
	"path":       url.PathEscape,
	"userinfo":   func(s string) string { return url.User(s).String() },
	"lower hex":  strings.NewReplacer("%", "%25", `\`, "%5c", "/", "%2f").Replace,
	"HTML":       html.EscapeString,
	"shell":      strings.NewReplacer("'", `'\''`).Replace,
	"SQL":        strings.NewReplacer("'", "''").Replace,
}

func TestASecretIsHiddenInEverySpelling(t *testing.T) {
	for _, secret := range []string{`p&ss\word`, "a b+c/d:e@f?%41<'é🔑\t\"x", `&ends-in\`} {
		mask := NewMask(secret)
		for inner, first := range encoders {
			for outer, second := range encoders {
				for _, third := range []string{"nothing", "JSON"} {
					in := "( " + encoders[third](second(first(secret))) + " ) a\\n%20"
					if got := mask.Hide(in); got != "( (hidden) ) a\\n%20" {
						t.Errorf("%s, %s, %s: Hide(%s) = %s", inner, outer, third, in, got)
					}
				}
			}
		}
	}
}

func TestASecretIsHiddenInBase64(t *testing.T) {
	const secret = "correct?horse>battery"
	for _, user := range []string{"", "u:", "us:", "use:"} {
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
			in := encoding.EncodeToString([]byte(user + secret))
			if got := NewMask(secret).Hide(in); len(got) > len("(hidden)")+12 {
				t.Errorf("Hide(%s) = %s", in, got)
			}
		}
	}
}

func TestASecretInsideAValueIsHiddenAlone(t *testing.T) {
	for value, secret := range map[string]string{
		"postgres://u:swordfish@db/shop":                    "swordfish",
		"postgres://u:sword%26fish@db/shop":                 "sword&fish",
		"postgres://u:sword@fish@db/shop":                   "sword@fish",
		"redis://:first-one@a,redis://:second-one@b":        "second-one",
		"Server=db;Password=swordfish;Timeout=3":            "swordfish",
		"serve --api-key swordfish":                         "swordfish",
		`serve --password='sword fish'`:                     "sword fish",
		`{"db": {"password": "sword\"fish"}}`:               `sword"fish`,
		`["--password", "sword fish"]`:                      "sword fish",
		`["--password=sword&fish"]`:                         "sword&fish",
		`{"urls": ["amqp:\/\/u:swordfish@mq"], "port": 80}`: "swordfish",
	} {
		if got := NewMask(value).Hide("as " + secret); got != "as (hidden)" {
			t.Errorf("%s: %s", value, got)
		}
	}
}

func TestWhatOnlyPointsAtASecretIsNone(t *testing.T) {
	for _, value := range []string{
		"--token-ttl=3600000", "--password-file /run/secrets/db", "--password $DB_PASSWORD", "postgres://u:${PASSWORD}@db",
		`["--ask-password", "--verbose"]`, "--secret=arn:aws:ssm:x", "https://host:8443/a@b", "use_token=false", "the token expired",
	} {
		if found := Embedded(value); len(found) > 0 {
			t.Errorf("%s: %q", value, found)
		}
	}
}

func TestOverlappingSecretsAreBothHidden(t *testing.T) {
	if got := NewMask("abcdefgh", "efghijkl").Hide("<abcdefghijkl>"); got != "<(hidden)>" {
		t.Error(got)
	}
}

func FuzzHide(f *testing.F) {
	f.Add(`p&ss\word`, `%\u12&#x;\ud83d'\'`)
	f.Fuzz(func(t *testing.T, secret, around string) {
		got := NewMask(secret).Hide(around + secret + around)
		if len(secret) >= shortestSecret && !strings.Contains(got, "(hidden)") {
			t.Errorf("%q in %q", secret, got)
		}
	})
}

func BenchmarkMask(b *testing.B) {
	var values []string
	for i := range 50 {
		values = append(values, fmt.Sprintf("https://host-%d.example/a/path?with=query", i))
	}
	mask := NewMask(values...)
	b.Run("build", func(b *testing.B) {
		for b.Loop() {
			NewMask(values...)
		}
	})
	for name, line := range map[string]string{
		"plain":   strings.Repeat("GET /health 200 ok ", 10),
		"escaped": strings.Repeat(`{"url":"/a?q=b+c%20d","m":"\"x\""} `, 6),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				mask.Hide(line)
			}
		})
	}
}
