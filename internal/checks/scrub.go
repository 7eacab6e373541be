package checks

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"

	"lonca.dev/lonca/internal/base/disk"
)

// Scrub deletes what ended jobs have left in their lanes, also under an earlier
// daemon. A lane that is in use was cleared for its job. The trusted cache and trunk's environment stay.
func (r *Local) Scrub() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	errs := []error{r.environments.Prune(0)}
	for _, l := range r.idle {
		l.jobs++ // its last result can no longer be trusted
		errs = append(errs, disk.Empty(l.dir))
	}
	entries, _ := os.ReadDir(r.dir) // no directory has no lanes
	for _, e := range entries {
		if number, err := strconv.Atoi(e.Name()); err == nil && number > r.lanes {
			errs = append(errs, disk.RemoveAll(filepath.Join(r.dir, e.Name())))
		}
	}
	return errors.Join(errs...)
}
