package upgrade

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"lonca.dev/lonca/policy/rules"
)

// mergeRules adds, replaces and removes rules. One that a person has edited or deleted stays so.
func (m *merger) mergeRules(was, now string) error {
	old, oldErr := rules.Statements(was)
	shipped, shippedErr := rules.Statements(now)
	own, ownErr := rules.Statements(m.Files.Rules)
	if err := cmp.Or(oldErr, shippedErr, ownErr); err != nil {
		return err
	}
	ids := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(shipped))
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		if sameRule(old[id], shipped[id]) || sameRule(own[id], shipped[id]) {
			continue
		}
		chosen := !sameRule(own[id], old[id])
		if !m.adopts(Difference{Name: id, Rule: true, From: own[id], To: shipped[id], Kept: chosen}) {
			continue
		}
		if own[id] == "" {
			m.Files.Rules = strings.TrimRight(m.Files.Rules, "\n") + "\n\n" + shipped[id] + "\n"
		} else {
			m.Files.Rules = replaceStatement(m.Files.Rules, own[id], shipped[id])
		}
	}
	return nil
}

// sameRule does not mind how a rule is laid out.
func sameRule(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }

func replaceStatement(text, old, next string) string {
	if next == "" && strings.Contains(text, "\n"+old+"\n") {
		old = "\n" + old + "\n"
	}
	return strings.Replace(text, old, next, 1)
}
