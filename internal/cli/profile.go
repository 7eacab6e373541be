package cli

import (
	"github.com/spf13/cobra"

	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/cli/setup"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy/settings"
)

// trustFlags adds to init the flags that choose the first key and policy, and returns the function that puts them in o.
func (a *app) trustFlags(cmd *cobra.Command, o *setup.RepoOptions) func(home.Home) error {
	var edit policyEdit
	var assignments []string
	var choice identity.Choice
	edit.profileFlag(cmd)
	cmd.Flags().StringArrayVar(&assignments, "set", nil, "a setting, as `KEY=VALUE`; repeat it for more")
	keyFlags(cmd, &choice)
	return func(h home.Home) (err error) {
		o.Policy = oplog.PolicyFiles{Settings: settings.Default(), Rules: settings.DefaultRules()}
		if o.SkipChecks {
			assignments = append([]string{"verification.untested=allow"}, assignments...)
		}
		if err := edit.apply(&o.Policy, assignments); err != nil || choice == (identity.Choice{}) {
			return err
		}
		o.Key, err = choice.Obtain(a.Ctx, h)
		return err
	}
}
