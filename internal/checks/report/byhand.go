package report

import "strings"

// ByHand returns a check's command as one can run it outside a check, where there is no directory for its reports.
func ByHand(command string) string {
	if !strings.Contains(command, "LONCA_REPORTS") {
		return command
	}
	return `export LONCA_REPORTS="$(mktemp -d)"; ` + command
}
