package proposal

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
)

const (
	// batchBytes is about how much of a change is in memory at a time.
	batchBytes = 2 << 20
	// outlinedAtOnce is how many of its files the outliner is asked for at a time.
	outlinedAtOnce = 8
)

// loaded is a delta with the content of its file.
type loaded struct {
	object.Delta
	before, after object.Object
	// earlier is the version that it is compared with: before, or that of the file that it was renamed from.
	earlier object.Object
	oldPath string
	reading reading
}

// readBatch reads the first of the deltas, and more while they are small.
func readBatch(r object.Reader, deltas []object.Delta, sources map[string]object.Delta) ([]loaded, error) {
	var batch []loaded
	for size := 0; size < batchBytes && len(batch) < len(deltas); {
		d := deltas[len(batch)]
		blobs, err := readBlobs(r, d.Old, d.New, sources[d.Path].Old)
		if err != nil {
			return nil, err
		}
		v := loaded{Delta: d, before: blobs[0], after: blobs[1], earlier: blobs[0], oldPath: d.Path}
		if source, renamed := sources[d.Path]; renamed {
			v.earlier = blobs[2]
			v.oldPath = source.Path
		}
		batch = append(batch, v)
		size += len(blobs[0].Data) + len(blobs[1].Data) + len(blobs[2].Data)
	}
	return batch, nil
}

// warm has the edited files outlined side by side. It changes no result: the outliner
// keeps them, and they are asked for again in order. A panic is passed on to the caller.
func (p *parser) warm(batch []loaded) {
	edited := slices.DeleteFunc(slices.Clone(batch), func(v loaded) bool {
		return v.reading != bySymbol || symbols.Language(v.oldPath) == "" ||
			slices.Contains(p.unparsed, v.earlier.ID) || slices.Contains(p.unparsed, v.after.ID)
	})
	if len(edited) < 2 || p.fault != nil {
		return
	}
	work := make(chan loaded, len(edited))
	for _, v := range edited {
		work <- v
	}
	close(work)
	panics := make([]any, min(len(edited), outlinedAtOnce))
	var outlining sync.WaitGroup
	for i := range panics {
		outlining.Go(func() {
			defer func() { panics[i] = recover() }()
			p.outlineEach(work)
		})
	}
	outlining.Wait()
	if cause := cmp.Or(panics...); cause != nil {
		panic(cause)
	}
}

// outlineEach stops at a fault of the machine, which the files after it would only meet again.
func (p *parser) outlineEach(work <-chan loaded) {
	for v := range work {
		_, err := p.outliner.Outline(v.oldPath, v.earlier)
		if err == nil && v.New.IsRegular() {
			_, err = p.outliner.Outline(v.Path, v.after)
		}
		if errors.Is(err, symbols.ErrMachine) {
			return
		}
	}
}
