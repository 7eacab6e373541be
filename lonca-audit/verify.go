package main

import (
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/audit"
	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/oplog"
)

// target is a copy to audit, and what is known of it.
type target struct {
	where, branch      string
	upstream           string
	genesis, head, key string
	checkpoint         string
	allowUnpushed      bool
	// recall holds it to what the last audit of the same place saw.
	recall bool
}

func (t *target) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&t.genesis, "genesis", "", "the `hash` that the first entry must have")
	flags.StringVar(&t.head, "head", "", "a head, as `NUMBER:HASH`, that the log must have passed through")
	flags.StringVar(&t.key, "key", "", "the daemon's public `key`, which must be the one that signs now")
	flags.StringVar(&t.branch, "branch", "", "the `name` that trunk has in this copy, if it is mirrored under another")
	flags.StringVar(&t.upstream, "upstream", "",
		"the `URL` of the upstream, which must have all that is said to be from it")
	flags.BoolVar(&t.allowUnpushed, "allow-unpushed", false, "pass a clone that has commits of its own")
	// In CI an empty pin is a variable that was never set, and must not pass for none.
	cmd.PreRunE = func(*cobra.Command, []string) error {
		for _, name := range []string{"genesis", "head", "key", "checkpoint", "upstream"} {
			if flag := flags.Lookup(name); flag != nil && flag.Changed && flag.Value.String() == "" {
				return fault.Failf("--%s is empty", name).Hintf("give it a value, or leave it out")
			}
		}
		return nil
	}
}

func (a *app) verifyCommand() *cobra.Command {
	var t target
	var forget bool
	cmd := &cobra.Command{
		Use:   "verify DIR|URL",
		Short: "Audit a store, a clone or a remote",
		Long: "Check the log's signatures and chain, replay every decision, recompute every fact and merge, " +
			"and hold the refs to it.\n" +
			"Each audit that passes is remembered, and the next of the same place must find that log continued. " +
			"The first has only the pins that you give it.",
		Example: "  lonca-audit verify .\n" +
			"  lonca-audit verify git@github.com:acme/shop.git --genesis \"$LONCA_GENESIS\" --checkpoint ~/shop.audit",
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			t.where = args[0]
			t.recall = t.checkpoint == "" && !forget
			repo, report, err := a.audit(t, nil)
			if err != nil {
				return err
			}
			defer repo.Close()
			if report.Passed() {
				if err := a.keep(t, repo, &report); err != nil {
					return err
				}
			}
			return conclude(a, report, report.Passed(), func() { a.print(report) })
		},
	}
	t.addFlags(cmd)
	cmd.Flags().StringVar(&t.checkpoint, "checkpoint", "",
		"a `file` to pin and resume from, if it exists, and to save to if the audit passes")
	cmd.Flags().BoolVar(&forget, "forget", false, "do not compare with the last audit of this place, and replace it")
	cmd.MarkFlagsMutuallyExclusive("checkpoint", "forget")
	return cmd
}

// keep saves an audit that passed for the next one.
func (a *app) keep(t target, repo *audit.Copy, report *audit.Report) error {
	if !report.Compared {
		report.Notices = append(report.Notices, "there was nothing to compare with, so an older copy of this log "+
			"would have passed too: give --head, or audit it again later")
	}
	if t.checkpoint == "" {
		a.remember(repo, report)
	} else if err := saveCheckpoint(t.checkpoint, *report); err != nil {
		return fault.Failf("the audit passed, and its checkpoint cannot be saved: %w", err)
	}
	return nil
}

func (a *app) print(report audit.Report) {
	if a.github {
		report.Annotate(a.out)
	} else {
		report.Print(a.out)
	}
}

// audit returns the copy open, with what was found in it.
func (a *app) audit(t target, onLanding func(audit.Landing)) (*audit.Copy, audit.Report, error) {
	pins, err := t.pins()
	if err != nil {
		return nil, audit.Report{}, err
	}
	repo, err := audit.Open(a.ctx, t.where)
	if err != nil {
		return nil, audit.Report{}, err
	}
	if t.recall {
		if pins.Seen, err = a.recall(repo); err != nil {
			return nil, audit.Report{}, errors.Join(err, repo.Close())
		}
	}
	pins.Private = repo.Options.Private
	pins.ReadHistory = repo.Options.ReadHistory
	pins.Outliner = a.outlines
	pins.OnLanding = onLanding
	repo.Options = pins
	repo.AllowUnpushed = t.allowUnpushed
	repo.Upstream = t.upstream
	report, err := repo.Verify(a.ctx)
	if err != nil {
		return nil, audit.Report{}, errors.Join(err, repo.Close())
	}
	return repo, report, nil
}

func (t target) pins() (o audit.Options, err error) {
	bad := func(flag string, err error) (audit.Options, error) {
		return audit.Options{}, fault.Failf("--%s: %w", flag, err).
			Hintf("copy it from an audit of the daemon's own store")
	}
	o.Branch = t.branch
	if t.genesis != "" {
		if err := o.Genesis.UnmarshalText([]byte(strings.TrimSpace(t.genesis))); err != nil {
			return bad("genesis", err)
		} else if o.Genesis.IsZero() {
			return bad("genesis", errors.New("no log starts with a hash of zeros"))
		}
	}
	if t.head != "" {
		head, err := oplog.ParseHead(strings.TrimSpace(t.head))
		if err != nil {
			return bad("head", err)
		}
		o.Heads = []oplog.Head{head}
	}
	if t.key != "" {
		if o.DaemonKey, err = hex.DecodeString(strings.TrimSpace(t.key)); err != nil ||
			len(o.DaemonKey) != ed25519.PublicKeySize {
			return bad("key", errors.New("a daemon's key is 64 hexadecimal digits"))
		}
	}
	if t.checkpoint != "" {
		o.From, err = readCheckpoint(t.checkpoint)
	}
	return o, err
}

// readCheckpoint returns nil if there is none yet.
func readCheckpoint(path string) (*audit.Checkpoint, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	checkpoint, err := audit.ParseCheckpoint(data)
	if err != nil {
		return nil, fault.Failf("%s: %w", path, err).
			Hintf("its pins are lost: remove it, and give --genesis and --head for the next audit")
	}
	return checkpoint, nil
}

func saveCheckpoint(path string, report audit.Report) error {
	data, err := report.Checkpoint()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return disk.Disk{}.Save(path, data)
}
