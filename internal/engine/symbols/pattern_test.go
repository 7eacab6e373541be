package symbols

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPatternsPassOverNoMatch(t *testing.T) {
	var patterns []pattern
	for _, s := range testStyles {
		for _, p := range []pattern{s.declares, s.skips, s.focuses, s.guards, s.setup, s.aliases} {
			if p != nil {
				patterns = append(patterns, p)
			}
		}
	}
	for _, p := range patterns {
		texts := rapid.SliceOfBytesMatching(unanchored(p().String()))
		for seed := range 50 {
			text := texts.Example(seed)
			if got, want := p.count(text), len(p().FindAllIndex(text, -1)); got != want {
				t.Errorf("%s is found %d times in %q, and not %d", p(), got, text, want)
			}
		}
	}
}

func FuzzScreenPassesEveryMatch(f *testing.F) {
	f.Add(`(?m)^a\b.+[^é]$|\Bb\z`, "x\na ü\xffç\nb")
	f.Add(`(?i)\Ak[^k]\P{Ll}`, "\u212aéÜ")
	f.Add(`[ab]*a[ab]{12}c`, strings.Repeat("abaabbbababbaaab", 400)+"c")
	f.Fuzz(func(t *testing.T, source, text string) {
		re, err := regexp.Compile(source)
		if err != nil {
			return
		}
		parsed, _ := syntax.Parse(source, syntax.Perl) // it has been compiled
		if re.MatchString(text) && !newScreen(parsed).passes([]byte(text)) {
			t.Errorf("%s matches %q, which its screen stops", re, text)
		}
	})
}

func TestScreenStopsATextThatOnlyHasTheWords(t *testing.T) {
	if text := "it('skips', () => { if (only) test(todo) })"; jsTests.skips().screen.passes([]byte(text)) {
		t.Errorf("%q passed", text)
	}
}

// unanchored drops what an expression asks of a match's surroundings, which a generator would meet only by chance.
func unanchored(source string) string {
	var drop func(*syntax.Regexp)
	drop = func(re *syntax.Regexp) {
		if re.Op >= syntax.OpBeginLine && re.Op <= syntax.OpNoWordBoundary {
			re.Op = syntax.OpEmptyMatch
		}
		for _, sub := range re.Sub {
			drop(sub)
		}
	}
	re, _ := syntax.Parse(source, syntax.Perl) // it has been compiled
	drop(re)
	return re.String()
}

func BenchmarkMarks(b *testing.B) {
	line := []byte("    assert integrate(x**2 + sin(x), x) == x**3/3 - cos(x)\n")
	text := append([]byte("def test_integrals():\n"), bytes.Repeat(line, 2000)...)
	suite := ReadSuite("test_integrals.py", nil, text)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		suite.Marks(suite.Tests[0].Unit, false)
	}
}
