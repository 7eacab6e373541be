package proposal

import (
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// Offered returns the commit that an upstream is given for the change that c describes, before any signature.
//
// With no author it is the commit that would land here. With one it is for a pull request: one commit, in that
// person's name, that a forge can merge, squash or rebase alike, and whose words it does not act on.
func Offered(
	c oplog.Credit, author oplog.Account, pushed object.Commit, onto, tree object.ID, at oplog.Time,
) object.Object {
	if author == (oplog.Account{}) {
		return Landed(c, pushed, onto, tree, at)
	}
	c.Task = Inert(c.Task)
	person := object.Ident{Name: author.Name, Email: author.Email, Unix: at.UTC().Unix()}
	return object.Commit{
		Tree: tree, Parents: []object.ID{onto}, Author: person, Committer: person,
		Message: landedMessage(c, Inert(pushed.Subject())),
	}.Object()
}
