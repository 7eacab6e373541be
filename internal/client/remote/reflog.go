package remote

import (
	"bytes"
	"io"
	"os"
	"path/filepath"

	"lonca.dev/lonca/internal/git/object"
)

// copiesIn returns the commits that Git has lately made from others in the
// repository gitDir: an amended one with its original, and a picked one with none.
// The gate can do without them, so a reflog that cannot be read is an empty one.
func copiesIn(gitDir string) map[object.ID]object.ID {
	const tail = 32 << 10
	file, err := os.Open(filepath.Join(gitDir, "logs", "HEAD"))
	if err != nil {
		return nil
	}
	defer file.Close()
	_, _ = file.Seek(-tail, io.SeekEnd) // a shorter file is read from its start
	log, _ := io.ReadAll(file)
	return parseCopies(log)
}

// parseCopies reads lines of the form "OLD NEW WHO WHEN\tACTION: SUBJECT".
func parseCopies(log []byte) map[object.ID]object.ID {
	copies := make(map[object.ID]object.ID)
	for line := range bytes.Lines(log) {
		head, message, _ := bytes.Cut(line, []byte("\t"))
		action, _, _ := bytes.Cut(message, []byte(": "))
		ids := bytes.SplitN(head, []byte(" "), 3)
		var old, made object.ID
		if len(ids) < 3 || old.UnmarshalText(ids[0]) != nil || made.UnmarshalText(ids[1]) != nil || old == made {
			continue
		}
		switch step := action[bytes.LastIndexByte(action, ' ')+1:]; string(step) {
		case "(amend)":
			copies[made] = old
		case "cherry-pick", "(cherry-pick)", "(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)":
			copies[made] = object.ID{}
		}
	}
	return copies
}
