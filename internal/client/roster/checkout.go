package roster

import (
	"path/filepath"
	"slices"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
)

const (
	checkoutFile = "checkout.json"
	importFile   = "import.json"
)

// SetCheckout notes the Git directory that the repository was imported from.
func (r Roster) SetCheckout(gitDir string) error {
	resolved, err := filepath.EvalSymlinks(gitDir)
	if err != nil {
		return err
	}
	return save(filepath.Join(r.Dir(), checkoutFile), []byte(resolved), disk.Disk{}.Save)
}

// Checkout returns that directory, or "".
func (r Roster) Checkout() string {
	gitDir, _ := load[[]byte](filepath.Join(r.Dir(), checkoutFile))
	return string(gitDir)
}

// SetImport notes the commit that the repository was imported at. That tells its checkouts once their place is lost.
func (r Roster) SetImport(commit object.ID) error {
	return save(filepath.Join(r.Dir(), importFile), commit, disk.Disk{}.Save)
}

// ImportedFrom returns those of repos that were imported from a Git directory, or else at a commit that it has.
func ImportedFrom(h home.Home, repos []string, gitDir string) []string {
	resolved, err := filepath.EvalSymlinks(gitDir)
	found := slices.DeleteFunc(slices.Clone(repos), func(repo string) bool {
		return err != nil || Roster{Home: h, Repo: repo}.Checkout() != resolved
	})
	if len(found) > 0 {
		return found
	}
	objects := gitdir.OpenObjects(gitDir)
	defer objects.Close()
	return slices.DeleteFunc(slices.Clone(repos), func(repo string) bool {
		commit, ok := load[object.ID](filepath.Join(Roster{Home: h, Repo: repo}.Dir(), importFile))
		if !ok {
			return true
		}
		_, err := objects.Read(commit)
		return err != nil
	})
}
