package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/cli/console"
	"lonca.dev/lonca/internal/client/agent"
	"lonca.dev/lonca/internal/client/workspace"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/oplog"
)

func (a *app) symbolsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "symbols FILE", Short: "List the parts of a file that can be leased",
		Example: "  lonca symbols cart.go",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			src, err := os.ReadFile(args[0])
			if err != nil {
				return fault.Failf("%w", err).Hintf("name a file, by its path from this directory")
			}
			path := pathInRepository(args[0])
			list, err := agent.Symbols(path, src)
			if errors.Is(err, symbols.ErrMachine) {
				return err
			}
			if err != nil {
				a.Notef("%s is leased whole: %v", path, err)
				list = []agent.Symbol{{ID: oplog.PathOf(path).Symbol(""), Kind: "file"}}
			}
			return console.Report(a.Console, list, func() {
				for _, s := range list {
					a.Printf("%-11s %-10s %s", lineRange(s), s.Kind, s.ID)
				}
			})
		},
	}
}

func lineRange(s agent.Symbol) string {
	if s.Line == 0 {
		return "all"
	}
	return fmt.Sprintf("%d-%d", s.Line, s.EndLine)
}

// pathInRepository returns file's path from the root of the working tree that holds it, and otherwise as given.
func pathInRepository(file string) string {
	if w, _ := workspace.Find(filepath.Dir(file)); w != nil { // a session that cannot be read does not matter here
		abs, _ := filepath.Abs(file) // Find has done the same
		if rel, err := filepath.Rel(w.Root, abs); err == nil {
			return rel
		}
	}
	return filepath.Clean(file)
}

// localChanges is what lonca diff reports.
type localChanges struct {
	Files   []oplog.FileFact `json:"files"`
	Leases  []oplog.Symbol   `json:"leases"`
	Callers []oplog.Caller   `json:"callers,omitempty"`
}

func (a *app) diffCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "diff",
		Short: "Show what the local changes do, and the leases that they need",
		Long: "Show what a push would do if everything in the working tree were committed, " +
			"and the leases that it would take.",
		Example: "  lonca diff --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			w, err := workspace.Find(".")
			if err != nil {
				return err
			}
			if w == nil {
				return fault.Failf("this directory is not in a Git working tree").
					Hintf("change to a workspace or a clone")
			}
			c, origin := a.Behind(w)
			facts, err := agent.Changes(a.Ctx, w, c, origin)
			if err != nil {
				return err
			}
			changes := localChanges{facts.Files, facts.Needs(), facts.Callers}
			return console.Report(a.Console, changes, func() { a.printLocalChanges(changes) })
		},
	}
}

func (a *app) printLocalChanges(c localChanges) {
	facts := oplog.Facts{Callers: c.Callers}
	for _, f := range c.Files {
		switch {
		case f.From != "":
			a.Printf("%-6s %s (renamed from %s)", f.Edit, f.Path, f.From)
		case f.Edit == oplog.Modified && f.Whole != "":
			a.Printf("%-6s %s (whole: %s)", f.Edit, f.Path, f.Whole.Words())
		case f.Whole != "":
			a.Printf("%-6s %s", f.Edit, f.Path)
		case len(f.Symbols) == 0:
			a.Printf("%-6s %s (imports only)", f.Edit, f.Path)
		}
		for _, s := range f.Symbols {
			a.Printf("%-6s %s%s", s.Edit, s.Symbol, remark(s, facts.CallersOf(s.Symbol)))
		}
	}
	for _, caller := range c.Callers {
		a.Printf("%s uses %s, and may break", caller.Symbol, caller.Of)
	}
	if len(c.Files) == 0 {
		a.Printf("no changes")
	} else {
		a.Printf("leases needed: %s", cmp.Or(text.List(c.Leases), "none"))
	}
}

func remark(s oplog.SymbolFact, callers []oplog.Symbol) string {
	switch {
	case s.Test != "":
		return fmt.Sprintf(" (test %s: a person must approve)", s.Test)
	case s.Signature && len(callers) > 0:
		return fmt.Sprintf(" (signature: update %s, or push with -o %s)",
			text.List(callers), text.Quote("signature="+string(s.Symbol)))
	case s.Signature:
		return " (signature: no use breaks)"
	case s.To != "":
		return " to " + s.To.Name()
	}
	return ""
}
