// Package theme holds the look of slipway on a terminal: tones, glyphs, and text fitted to columns.
// Colour only ever repeats what a word or a glyph has said.
package theme

import (
	"image/color"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// A Tone is what a piece of text means.
type Tone int

// The tones.
const (
	Normal Tone = iota
	Strong
	Muted
	Rule // lines, and the empty part of a bar
	Accent
	Good
	Busy
	Warn
	Bad
	toneCount
)

// A Theme paints text. The zero value paints nothing.
type Theme struct {
	// Sequences are worked out once, because a frame paints some hundreds of pieces.
	tones     [toneCount]string
	selection string
}

// endTone leaves the background alone, so that a selected line stays one band.
const endTone = "\x1b[22;39m"

// Mono returns a theme of bold and faint text, with no colour.
func Mono() Theme {
	bold, faint := ansi.Style{}.Bold().String(), ansi.Style{}.Faint().String()
	return Theme{tones: [toneCount]string{Strong: bold, Accent: bold, Bad: bold, Muted: faint, Rule: faint}}
}

// Basic returns a theme in the terminal's own palette, for when the background is not known.
func Basic() Theme {
	t := Mono()
	t.colour(map[Tone]color.Color{Accent: ansi.Magenta, Good: ansi.Green, Busy: ansi.Cyan, Warn: ansi.Yellow, Bad: ansi.Red})
	return t
}

// For returns the theme for a dark or a light background.
func For(dark bool) Theme {
	pick := func(onLight, onDark string) color.Color {
		return lipgloss.LightDark(dark)(lipgloss.Color(onLight), lipgloss.Color(onDark))
	}
	t := Mono()
	t.colour(map[Tone]color.Color{
		Muted:  pick("#626262", "#949494"),
		Rule:   pick("#b2b2b2", "#585858"),
		Accent: pick("#5f00d7", "#af87ff"),
		Good:   pick("#007a33", "#5fd787"),
		Busy:   pick("#005faf", "#5fafff"),
		Warn:   pick("#9a5b00", "#ffaf5f"),
		Bad:    pick("#c80f2e", "#ff7878"),
	})
	t.selection = ansi.Style{}.BackgroundColor(pick("#e4e4e4", "#303030")).String()
	return t
}

func (t *Theme) colour(palette map[Tone]color.Color) {
	for tone, c := range palette {
		style := ansi.Style{}.ForegroundColor(c)
		if tone == Accent {
			style = style.Bold()
		}
		t.tones[tone] = style.String()
	}
}

// Paint returns s in a tone.
func (t *Theme) Paint(tone Tone, s string) string {
	if s == "" || t.tones[tone] == "" {
		return s
	}
	return t.tones[tone] + s + endTone
}

// Select returns a line as the one under the cursor.
func (t *Theme) Select(line string) string {
	if t.selection == "" {
		return line
	}
	return t.selection + line + ansi.ResetStyle
}
