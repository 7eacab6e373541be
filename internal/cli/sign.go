package cli

import (
	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/cli/console"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

func recoveryFlag(cmd *cobra.Command, file *string) {
	cmd.Flags().StringVar(file, "recovery", "", "sign with the recovery key in this `file`")
}

// signAndSay signs op as the user, and prints one line.
func (a *app) signAndSay(op oplog.Op, said string, payloads ...oplog.Payload) error {
	return a.signWith("", op, said, payloads...)
}

// signWith is signAndSay by the recovery key, if its file is given.
func (a *app) signWith(recoveryFile string, op oplog.Op, said string, payloads ...oplog.Payload) error {
	return console.Perform(a.Console, a.Person, func(c *client.Client) (wire.Receipt, error) {
		if recoveryFile == "" {
			return c.Submit(a.Ctx, op, payloads...)
		}
		key, err := identity.LoadRecovery(recoveryFile)
		if err != nil {
			return wire.Receipt{}, err
		}
		return key.Submit(a.Ctx, c, op, payloads...)
	}, func(wire.Receipt) { a.Printf("%s", said) })
}
