package symbols

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/glob"
)

// IsTest reports whether u, in the given file, is written as a test.
func IsTest(file string, u *Unit) bool {
	style := testsOf(file)
	return style != nil && style.isTest(u, style.named != nil && style.holdsTests(file))
}

// isTest goes by u's name only if byName is set.
func (s *testStyle) isTest(u *Unit, byName bool) bool {
	if u.Is(Test) || u.Signature == "" {
		return u.Is(Test)
	}
	marked := func(mark string) bool { return bytes.Contains(u.Head[:u.intro], []byte(mark)) }
	return slices.ContainsFunc(s.marks, marked) || byName && s.named(u)
}

// holdsTests reports whether a file's path is that of tests, or of their helpers.
func (s *testStyle) holdsTests(file string) bool { return s.runnersOf(file) != 0 }

// runnersOf returns a bit for each of s.runners that finds a file.
func (s *testStyle) runnersOf(file string) (found uint) {
	dirs := strings.Split(file, "/")
	if s.passedOver != nil && slices.ContainsFunc(dirs[:len(dirs)-1], s.passedOver().MatchString) {
		return 0
	}
	for i, pattern := range s.runners {
		if glob.MatchFile(pattern, file) {
			found |= 1 << i
		}
	}
	return found
}

// Suite is the tests in one version of a file.
type Suite struct {
	Tests []*Case
	file  string
	style *testStyle
	cases map[*Unit]*Case
	// heirs are the classes that count as tests for those that they inherit.
	heirs map[*Unit]*Case
	// aliases are the names that the file gives to decorators which skip.
	aliases map[string]bool
}

// Case is one test, or a class or block that holds some.
type Case struct {
	*Unit
	suite  *Suite
	parent *Case
	isTest bool
	// runners has a bit for each rule of discovery that finds it, and condition says in which builds it exists.
	runners   uint
	condition string
	// skipped is the result of skips, once it is known.
	skipped *int
}

// ReadSuite finds the tests in a file. If the file has no outline, root is nil and its lines are searched.
func ReadSuite(file string, root *Unit, text []byte) *Suite {
	s := &Suite{file: file, style: testsOf(file), cases: make(map[*Unit]*Case), heirs: make(map[*Unit]*Case)}
	if s.style == nil {
		return s
	}
	top := &Case{Unit: root, suite: s, runners: s.style.runnersOf(file)}
	if root == nil && (len(text) == 0 || top.runners == 0 && s.style.marks == nil) {
		return s
	}
	if root == nil {
		top.Unit = s.style.divide(text)
	}
	if s.style.condition != nil && top.runners != 0 {
		top.condition = s.style.condition(file, text)
	}
	if s.style.aliases != nil && top.runners != 0 {
		s.aliases = make(map[string]bool)
		for _, match := range s.style.aliases.find(text, -1) {
			s.aliases[string(match[1])] = true
		}
	}
	s.collect(top, s.style.named != nil && top.runners != 0)
	return s
}

func (s *Suite) collect(group *Case, byName bool) {
	before := len(s.Tests)
	replaced := s.style.replaced(group.Members)
	for i := range group.Members {
		u := &group.Members[i]
		isTest := s.style.isTest(u, byName) || u.Kind == Code && group.runners != 0 && s.style.declares.matches(u.Head)
		s.collectHeir(u, group)
		if !isTest && len(u.Members) == 0 {
			continue
		}
		c := &Case{Unit: u, suite: s, parent: group, isTest: isTest, runners: group.runners, condition: group.condition}
		if replaced[u] {
			c.condition = "no later definition of its name"
		}
		if !isTest {
			s.collect(c, byName)
			continue
		}
		if s.style.collected != nil {
			c.runners |= s.style.collected(c) << len(s.style.runners)
		}
		s.Tests = append(s.Tests, c)
		s.cases[u] = c
	}
	if len(s.Tests) > before {
		s.cases[group.Unit] = group
	}
}

// collectHeir gives a class that inherits tests a runner's bit for each base, so that it is not found alike with fewer.
func (s *Suite) collectHeir(u *Unit, group *Case) {
	if s.style.inherits == nil || group.runners == 0 {
		return
	}
	const mostBases = 16
	if bases := min(s.style.inherits(u), mostBases); bases > 0 {
		runners := group.runners | (1<<bases-1)<<len(s.style.runners)
		s.heirs[u] = &Case{Unit: u, suite: s, parent: group, isTest: true, runners: runners}
		s.Tests = append(s.Tests, s.heirs[u])
	}
}

// Examples counts the tests in the documentation of u, which may be nil.
func (s *Suite) Examples(u *Unit) int {
	if u == nil || s.style == nil || s.style.examples == nil || !s.style.holdsTests(s.file) {
		return 0
	}
	return s.style.examples(u)
}

// replaced returns those of members whose names a later one takes.
func (s *testStyle) replaced(members []Unit) map[*Unit]bool {
	if !s.redefines {
		return nil
	}
	replaced := make(map[*Unit]bool)
	last := make(map[string]*Unit)
	for i := range members {
		if u := &members[i]; u.Ident != "" {
			replaced[last[u.Ident]] = true
			last[u.Ident] = u
		}
	}
	return replaced
}

// divide stands in for an outline. A test runs from its declaration to the next.
func (s *testStyle) divide(text []byte) *Unit {
	root := &Unit{}
	titles := make(map[string]int)
	end := len(text)
	for _, at := range slices.Backward(s.declares().FindAllIndex(text, MaxUnits)) {
		line, _, _ := bytes.Cut(text[at[0]:at[1]], []byte("\n"))
		rest, _, _ := bytes.Cut(text[at[0]+len(line):], []byte("\n"))
		title := fmt.Sprintf("%.100s", bytes.Join(slices.Collect(Words(slices.Concat(line, rest))), []byte(" ")))
		titles[title]++
		name := title
		if titles[title] > 1 {
			name = fmt.Sprint(title, " ", titles[title])
		}
		root.Members = append(root.Members, Unit{Name: name, Key: title, Traits: Test, Head: text[at[0]:end]})
		end = at[0]
	}
	root.Head = text[:end]
	slices.Reverse(root.Members)
	return root
}

// Test returns the test that u is, or nil.
func (s *Suite) Test(u *Unit) *Case {
	if c := s.cases[u]; c != nil && c.isTest {
		return c
	}
	return s.heirs[u]
}

// Marks counts what turns tests off in the own text of u, which may be any unit of the file.
// A test that is new may skip itself, so with fresh set only what reaches other tests counts.
func (s *Suite) Marks(u *Unit, fresh bool) int {
	if s.style == nil || u.Kind == Comment {
		return 0
	}
	marks := s.style.focuses.count(u.Head)
	if fresh && (s.cases[u] != nil || !s.style.isSetup(u)) {
		return marks
	}
	return marks + s.ownSkips(u)
}

// isSetup reports whether u, which holds no test, runs for the tests beside it though none calls it.
func (s *testStyle) isSetup(u *Unit) bool {
	return s.setup.count(u.Head) > 0 || u.Signature == "" && !u.Is(Container) && u.Kind == Code
}

func (s *Suite) ownSkips(u *Unit) int {
	skips := s.style.skips.count(u.Head)
	if s.cases[u] != nil {
		skips += s.style.guards.count(u.Head) + deadEnds(u.Head)
		for word := range Words(u.Head[:u.intro]) {
			if s.aliases[string(word)] {
				skips++
			}
		}
	}
	if s.style.stops != nil && s.style.stops(u) {
		skips++
	}
	return skips
}

// skips counts what turns c off: in its own text, in what holds it, and in their setup.
func (c *Case) skips() int {
	if c == nil {
		return 0
	}
	if c.skipped == nil {
		n := c.suite.ownSkips(c.Unit) + c.parent.skips()
		for i := range c.Members {
			if u := &c.Members[i]; c.suite.cases[u] == nil && c.suite.style.isSetup(u) {
				n += c.suite.ownSkips(u)
			}
		}
		c.skipped = &n
	}
	return *c.skipped
}

// FoundLike reports whether every runner that finds the test old finds c too.
// Which runner a project uses is not known, so each may be the one.
func (c *Case) FoundLike(old *Case) bool {
	if old.suite.style.runnersOf(old.suite.file) == 0 && kindOfFile(c.suite.file) != kindOfFile(old.suite.file) {
		return false // the project has a rule of its own, which most likely goes by this
	}
	return c.suite.style == old.suite.style && old.runners&^c.runners == 0
}

// MovesSafely reports whether a file that moves, and keeps its text, surely keeps its tests. It parses nothing.
func MovesSafely(from, to string, text []byte) bool {
	style := testsOf(from)
	if style == nil {
		return true
	}
	runners := style.runnersOf(from)
	if path.Ext(from) != path.Ext(to) || runners != style.runnersOf(to) ||
		style.condition != nil && runners != 0 && style.condition(from, text) != style.condition(to, text) {
		return false
	}
	marked := func(mark string) bool { return bytes.Contains(text, []byte(mark)) }
	return runners != 0 || kindOfFile(from) == kindOfFile(to) ||
		!slices.ContainsFunc(style.marks, marked) && !style.declares.matches(text)
}

// kindOfFile returns a path's first directory and all of its extensions, as in "e2e/.cy.ts".
func kindOfFile(file string) string {
	name := file[strings.LastIndexByte(file, '/')+1:]
	_, extensions, _ := strings.Cut(name, ".")
	return file[:strings.IndexByte(file, '/')+1] + "." + extensions
}

// Narrows reports whether c is left out of a build that has the test old.
func (c *Case) Narrows(old *Case) bool { return c.condition != "" && c.condition != old.condition }

// SkippedBeyond reports whether more turns c off than does the test old.
func (c *Case) SkippedBeyond(old *Case) bool { return c.Narrows(old) || c.skips() > old.skips() }
