package tree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/slipway/slipway/config/internal/fault"
	"github.com/slipway/slipway/internal/spec"
)

// An Opener opens files. A nil one is os.Open.
type Opener func(path string) (io.ReadCloser, error)

// ReadFile returns the bytes of a file or a pipe, up to MaxBytes. Its error does not repeat the path.
func (open Opener) ReadFile(path string) ([]byte, error) { return open.ReadFileUpTo(path, MaxBytes) }

// ReadFileUpTo is ReadFile with another limit.
func (open Opener) ReadFileUpTo(path string, limit int) ([]byte, error) {
	if open == nil {
		open = func(path string) (io.ReadCloser, error) { return os.Open(path) }
	}
	f, err := open(path)
	if err != nil {
		return nil, explain(err)
	}
	defer f.Close()
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, errors.New("it is a folder; name a file in it")
	}
	data, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if err != nil {
		return nil, explain(err)
	}
	if len(data) > limit {
		return nil, fmt.Errorf("it is larger than %d MiB, which is the limit; split it", limit>>20)
	}
	return data, nil
}

func explain(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("there is no such file; check the path")
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%w; check the file and its permissions", err)
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Decode turns UTF-8, UTF-16 or UTF-32 into text with no byte order mark and "\n" line ends. Any
// other encoding is a fault: a guess would change the values that get deployed.
func Decode(file string, data []byte, faults *fault.List) (text string, ok bool) {
	if wide := wideEncoding(data); wide != nil {
		decoded, err := wide.NewDecoder().Bytes(data)
		if err != nil || bytes.ContainsRune(decoded, utf8.RuneError) {
			faults.Add(spec.Position{File: file, Line: 1, Column: 1}, "the file is damaged UTF-16 or no text at all; save it as UTF-8")
			return "", false
		}
		data = decoded
	}
	// Ctrl-Z ends files that old Windows tools have copied.
	text = strings.TrimSuffix(strings.TrimLeft(string(data), "\ufeff"), "\x1a")
	if strings.Contains(text, "\r") {
		text = lineEnds.Replace(text)
	}
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		return text, true
	}
	bad := strings.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || r == 0 })
	faults.Add(newCursor(file, text).position(bad), "the file is not UTF-8 or UTF-16 text; save it as UTF-8")
	return "", false
}

// wideEncoding goes by the byte order mark or, without one, by the zero half of a first character
// that is ASCII.
func wideEncoding(data []byte) encoding.Encoding {
	starts := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }
	switch {
	case len(data) < 2:
		return nil
	case starts("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case starts("\xff\xfe"), data[0] != 0 && data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case starts("\xfe\xff"), data[0] == 0 && data[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// A cursor turns byte offsets into positions, in linear time as long as the offsets grow.
type cursor struct {
	text   string
	offset int
	at     spec.Position
}

func newCursor(file, text string) *cursor {
	return &cursor{text: text, at: spec.Position{File: file, Line: 1, Column: 1}}
}

func (c *cursor) position(offset int) spec.Position {
	for ; c.offset < offset; c.offset++ {
		switch b := c.text[c.offset]; {
		case b == '\n':
			c.at.Line++
			c.at.Column = 1
		case utf8.RuneStart(b):
			c.at.Column++
		}
	}
	return c.at
}
