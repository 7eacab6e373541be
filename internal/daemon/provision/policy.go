package provision

import (
	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/daemon/secrets"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy/settings"
)

// checkPolicy refuses a first policy that holds a secret, as the gate does each later one.
func checkPolicy(files oplog.PolicyFiles) error {
	parsed, err := settings.Parse(files.Settings)
	if err != nil {
		return nil //nolint:nilerr // the ledger says what is wrong with it
	}
	noKey := func() []byte { return nil } // there is no log yet to keep a fingerprint in
	found := secrets.New(parsed.Secrets, noKey).ScanPolicy(oplog.PolicyFiles{}, files)
	if len(found) == 0 {
		return nil
	}
	return fault.Refusef("a secret (rule %s) is in %s line %d, and every mirror gets the policy",
		found[0].Rule, found[0].Path, found[0].Line).
		Hintf("leave it out; if it is no secret, set it afterwards with lonca policy set, which says how to allow it")
}
