package object

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Ident is the author or committer of a commit.
type Ident struct {
	Name  string
	Email string
	Unix  int64
}

// Commit is what Lonca reads of a commit. Other headers are passed over, so a
// parsed commit is never written back.
type Commit struct {
	Tree      ID
	Parents   []ID
	Author    Ident
	Committer Ident
	Message   []byte
}

// ReadCommit reads and parses the commit id.
func ReadCommit(r Reader, id ID) (Commit, error) {
	data, err := Read(r, TypeCommit, id)
	if err != nil {
		return Commit{}, err
	}
	c, err := ParseCommit(data)
	if err != nil {
		return Commit{}, fmt.Errorf("commit %s: %w", id.Short(), err)
	}
	return c, nil
}

// TreeOf returns the tree of a commit, and the zero ID for the zero ID.
func TreeOf(r Reader, commit ID) (ID, error) {
	if commit.IsZero() {
		return ID{}, nil
	}
	c, err := ReadCommit(r, commit)
	return c.Tree, err
}

// ParseCommit is as lenient as old histories need. See Check for new commits.
func ParseCommit(data []byte) (Commit, error) {
	var c Commit
	head, message, _ := bytes.Cut(data, []byte("\n\n"))
	c.Message = message
	for line := range bytes.SplitSeq(head, []byte("\n")) {
		key, value, _ := bytes.Cut(line, []byte(" "))
		var err error
		switch string(key) {
		case "tree":
			err = c.Tree.UnmarshalText(value)
		case "parent":
			c.Parents = append(c.Parents, ID{})
			err = c.Parents[len(c.Parents)-1].UnmarshalText(value)
		case "author":
			c.Author = parseIdent(string(value))
		case "committer":
			c.Committer = parseIdent(string(value))
			if c.Tree.IsZero() {
				return Commit{}, errors.New("no tree")
			}
			return c, nil
		}
		if err != nil {
			return Commit{}, err
		}
	}
	return Commit{}, errors.New("no committer")
}

func parseIdent(line string) Ident {
	name, rest, _ := strings.Cut(line, "<")
	email, rest, _ := strings.Cut(rest, ">")
	date, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	unix, _ := strconv.ParseInt(date, 10, 64) // Git too reads a bad date as 0
	return Ident{Name: strings.TrimSpace(name), Email: email, Unix: unix}
}

// Object returns c as an object.
func (c Commit) Object() Object { return New(TypeCommit, c.Bytes()) }

// Bytes encodes c, with its times in UTC.
func (c Commit) Bytes() []byte {
	b := fmt.Appendf(make([]byte, 0, 320+len(c.Message)), "tree %s\n", c.Tree)
	for _, parent := range c.Parents {
		b = fmt.Appendf(b, "parent %s\n", parent)
	}
	b = fmt.Appendf(b, "author %s <%s> %d +0000\n", c.Author.Name, c.Author.Email, c.Author.Unix)
	b = fmt.Appendf(b, "committer %s <%s> %d +0000\n\n", c.Committer.Name, c.Committer.Email, c.Committer.Unix)
	return append(b, c.Message...)
}

// Subject returns the first line of the message.
func (c Commit) Subject() string {
	subject, _, _ := bytes.Cut(bytes.TrimSpace(c.Message), []byte("\n"))
	return string(bytes.TrimSpace(subject))
}

// Trailers returns the value of each line of the message's body that starts with key and a colon.
func (c Commit) Trailers(key string) []string {
	var values []string
	_, body, _ := bytes.Cut(c.Message, []byte("\n"))
	for line := range bytes.Lines(body) {
		if name, value, ok := bytes.Cut(line, []byte(":")); ok && bytes.EqualFold(name, []byte(key)) {
			values = append(values, string(bytes.TrimSpace(value)))
		}
	}
	return values
}
