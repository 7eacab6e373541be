package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/cli/console"
	"lonca.dev/lonca/internal/cli/view"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
)

// cosigning is one run of lonca cosign.
type cosigning struct {
	console.Consent
	reject bool
}

// cosigned is what it reports.
type cosigned struct {
	wire.Amendment
	InEffect bool `json:"in_effect"`
}

func (a *app) cosignCommand() *cobra.Command {
	var o cosigning
	cmd := &cobra.Command{
		Use:   "cosign [ID]",
		Short: "Add your signature to a change of the policy or the people",
		Long: "Where a rule asks several people to approve, as many must sign a change of the policy, an enrolment\n" +
			"or a recovery key. With no ID, show those that wait. With one, show it and sign it.",
		Example: "  lonca cosign\n  lonca cosign 5be01c\n  lonca cosign 5be01c --reject",
		Args:    console.NotEmpty(cobra.MaximumNArgs(1)),
		RunE:    func(_ *cobra.Command, args []string) error { return a.cosign(o, args) },
	}
	o.AddFlags(cmd)
	cmd.Flags().BoolVar(&o.reject, "reject", false, "end it, with the signatures that it has")
	return cmd
}

func (a *app) cosign(o cosigning, args []string) error {
	c, err := a.Person()
	if err != nil {
		return err
	}
	waiting, err := client.Call(a.Ctx, c, wire.GetAmendments, wire.None{})
	if err != nil {
		return err
	}
	if len(args) == 0 && !o.reject {
		return console.Report(a.Console, waiting, func() {
			for _, amendment := range waiting {
				a.printAmendment(amendment)
			}
			a.Printf("%d waiting for signatures", len(waiting))
		})
	}
	named := slices.DeleteFunc(waiting, func(x wire.Amendment) bool {
		return len(args) == 0 || !strings.HasPrefix(string(x.ID), args[0])
	})
	if len(named) != 1 {
		return fault.Refusef("name exactly one of those that wait for signatures").Hintf("lonca cosign lists them")
	}
	result := cosigned{Amendment: named[0]}
	if !a.JSON {
		a.printAmendment(result.Amendment)
	}
	switch {
	case o.DryRun:
		return console.Report(a.Console, result, func() { a.Printf("nothing was signed") })
	case o.reject:
		return a.signAndSay(&oplog.DropAmendment{ID: result.ID}, "rejected "+string(result.ID))
	}
	return a.addSignature(c, o.Consent, result)
}

func (a *app) addSignature(c *client.Client, consent console.Consent, result cosigned) error {
	op, err := result.Operation()
	if err != nil {
		return err
	}
	if err := a.Confirm(consent, "Sign this?"); err != nil {
		return err
	}
	_, err = c.Submit(a.Ctx, op)
	if err != nil && !fault.HasCode(err, policy.NeedsSignatures) {
		return err
	}
	result.InEffect = err == nil
	return console.Report(a.Console, result, func() {
		if result.InEffect {
			a.Printf("signed %s; it is in effect", result.ID)
		} else {
			a.Printf("%s has your signature, which counts once; it still waits, since %d people must sign",
				result.ID, result.Needed)
		}
	})
}

// explainUnknown returns err, unless the id that names no change is that of something which waits for signatures.
func (a *app) explainUnknown(c *client.Client, id string, err error) error {
	if !fault.HasCode(err, "unknown_change") {
		return err
	}
	waiting, _ := client.Call(a.Ctx, c, wire.GetAmendments, wire.None{}) // without them, err says enough
	for _, x := range waiting {
		if strings.HasPrefix(string(x.ID), id) {
			return fault.Refusef("%s is no push: it waits for signatures, to %s", x.ID, x.Summary).
				Hintf("run lonca cosign %s, with --reject to end it", x.ID)
		}
	}
	pending, _ := client.Call(a.Ctx, c, wire.GetPending, wire.None{})
	for _, change := range pending {
		if change.Agent == id { // its next push could take the place of what was read
			return fault.Refusef("%s is an agent, and a signature names a change", id).
				Hintf("its change %s waits; lonca change %[1]s shows it", change.ID)
		}
	}
	return err
}

func (a *app) printAmendment(x wire.Amendment) {
	a.Printf("%s  %s", x.ID, x.Summary)
	a.Printf("  signed by %s, %s; %d people must sign", text.List(x.Signers), view.FromNow(x.Since), x.Needed)
	a.Print(view.Patches(x.Patches))
}

func (a *app) contestCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "contest",
		Short: "Object to having been revoked, so that the others cannot sign without you",
		Long: "Where a rule asks for several people, one who is revoked still counts towards the number for a week.\n" +
			"Contest within that time, with the key that you had, and you go on counting.",
		Example: "  lonca people contest",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			c, err := a.Person()
			if err != nil {
				return err
			}
			receipt, err := identity.SubmitWithoutLogin(a.Ctx, c, &oplog.Contest{})
			if err != nil {
				return err
			}
			return console.Report(a.Console, receipt, func() {
				a.Printf("you go on counting towards the signatures that %s needs", c.Repo)
			})
		},
	}
}
