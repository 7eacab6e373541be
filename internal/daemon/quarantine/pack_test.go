package quarantine_test

import (
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"encoding/binary"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-git/go-git/v5/plumbing"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"

	"lonca.dev/lonca/internal/daemon/quarantine"
	"lonca.dev/lonca/internal/git/object"
)

const packLimit = 1 << 20

// packBuilder writes packs, also ones that Git never would.
type packBuilder struct {
	entries []byte
	count   uint32
	deflate *zlib.Writer
}

const packHeaderBytes = 12

// add appends an entry that claims to be of size bytes, and returns its offset.
func (p *packBuilder) add(kind object.Type, size uint64, base, data []byte) int {
	offset := packHeaderBytes + len(p.entries)
	entry := bytes.NewBuffer(binary.AppendUvarint([]byte{0x80 | byte(kind)<<4 | byte(size&15)}, size>>4))
	entry.Write(base)
	if p.deflate == nil {
		p.deflate = zlib.NewWriter(nil)
	}
	p.deflate.Reset(entry)
	_, _ = p.deflate.Write(data)
	_ = p.deflate.Close()
	p.entries = append(p.entries, entry.Bytes()...)
	p.count++
	return offset
}

func (p *packBuilder) blob(content string) int {
	return p.add(object.TypeBlob, uint64(len(content)), nil, []byte(content))
}

func (p *packBuilder) onID(base string, delta []byte) int {
	id := blobOf(base).ID
	return p.add(plumbing.REFDeltaObject, uint64(len(delta)), id[:], delta)
}

func (p *packBuilder) onOffset(base int, delta []byte) int {
	var distance bytes.Buffer
	_ = gitbinary.WriteVariableWidthInt(&distance, int64(packHeaderBytes+len(p.entries)-base))
	return p.add(plumbing.OFSDeltaObject, uint64(len(delta)), distance.Bytes(), delta)
}

func packOf(build func(*packBuilder)) []byte {
	var p packBuilder
	build(&p)
	pack := append(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), p.count), p.entries...)
	sum := sha1.Sum(pack)
	return append(pack, sum[:]...)
}

func blobOf(content string) object.Object { return object.New(object.TypeBlob, []byte(content)) }

// repeating returns the delta that makes a base of size bytes into that many copies of it, and then suffix.
func repeating(size, copies int, suffix string) []byte {
	delta := binary.AppendUvarint(binary.AppendUvarint(nil, uint64(size)), uint64(size*copies+len(suffix)))
	delta = append(delta, bytes.Repeat([]byte{0xf0, byte(size), byte(size >> 8), byte(size >> 16)}, copies)...)
	if suffix != "" {
		delta = append(append(delta, byte(len(suffix))), suffix...)
	}
	return delta
}

func readPack(in io.Reader, repo object.Reader) (*quarantine.Pack, error) {
	hold := quarantine.NewMemory().Hold(context.Background(), quarantine.Allowance{Limit: packLimit})
	defer hold.Release()
	return quarantine.ReadPack(in, repo, hold)
}

func repoForPacks() object.Reader {
	return object.NewOverlay(nil, blobOf("landed"), blobOf(strings.Repeat("x", packLimit+1)))
}

// everyDelta has deltas on the repository, on what came before and on what is still to come.
func everyDelta(p *packBuilder) {
	early := p.onID("late", repeating(4, 1, "r"))
	p.onOffset(early, repeating(5, 1, " still"))
	p.onID("landed", repeating(6, 1, " thin"))
	p.onOffset(p.blob("late"), repeating(4, 2, ""))
	p.blob("")
}

func TestPackResolvesDeltas(t *testing.T) {
	// A client waits for the answer, so to read past the pack is to hang.
	in := io.MultiReader(iotest.OneByteReader(bytes.NewReader(packOf(everyDelta))), iotest.ErrReader(io.ErrNoProgress))
	pack, err := readPack(in, repoForPacks())
	if err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{"late", "later", "later still", "landed thin", "latelate", ""} {
		if got, err := pack.Fetch([]object.ID{blobOf(content).ID}, packLimit); err != nil ||
			string(got[0].Data) != content {
			t.Errorf("fetch %q: %v, %v", content, got, err)
		}
	}
	if _, err := pack.Fetch([]object.ID{blobOf("absent").ID}, packLimit); err == nil {
		t.Error("fetched an object that is not in the pack")
	}
}

func TestPackCutOffAnywhere(t *testing.T) {
	whole := packOf(everyDelta)
	repo := repoForPacks()
	for size := range whole {
		if _, err := readPack(bytes.NewReader(whole[:size]), repo); err == nil ||
			!strings.Contains(err.Error(), "cut off") {
			t.Errorf("%d of %d bytes: %v", size, len(whole), err)
		}
	}
}

type badPack struct {
	name, want string
	pack       []byte
}

func badPacks() []badPack {
	const large, malformed = "larger than", "cannot be read"
	wide := strings.Repeat("x", 60_000)
	good := packOf(everyDelta)
	return []badPack{
		{"not a pack", malformed, []byte("package shop\n")},
		{"wrong checksum", "checksum", append(slices.Clone(good[:len(good)-1]), ^good[len(good)-1])},
		{"too many objects", large, packOf(func(p *packBuilder) { p.count = 1<<32 - 1 })},
		{"declares a terabyte", large, packOf(func(p *packBuilder) { p.add(object.TypeBlob, 1<<40, nil, nil) })},
		{
			"inflates past its size", malformed,
			packOf(func(p *packBuilder) { p.add(object.TypeBlob, 1, nil, []byte(wide)) }),
		},
		{
			"falls short of its size", "claims to have",
			packOf(func(p *packBuilder) { p.add(object.TypeBlob, 9, nil, []byte("x")) }),
		},
		{"reserved type", "unknown type", packOf(func(p *packBuilder) { p.add(5, 1, nil, []byte("x")) })},
		{
			"delta to six gigabytes",
			large, packOf(func(p *packBuilder) { p.onOffset(p.blob(wide), repeating(len(wide), 100_000, "")) }),
		},
		{"deltas that add up", large, packOf(func(p *packBuilder) {
			for base, i := p.blob(wide), 0; i < 100; i++ {
				p.onOffset(base, repeating(len(wide), 1, ""))
			}
		})},
		{
			"base past the limit", large,
			packOf(func(p *packBuilder) { p.onID(strings.Repeat("x", packLimit+1), repeating(packLimit+1, 0, "x")) }),
		},
		{"long chain", "longer than", packOf(func(p *packBuilder) {
			for base, i := p.blob("x"), 0; i < 4096; i++ {
				base = p.onOffset(base, repeating(1, 1, ""))
			}
		})},
		{"unknown base", "in neither", packOf(func(p *packBuilder) { p.onID("absent", repeating(6, 1, "!")) })},
		{"its own base", "in neither", packOf(func(p *packBuilder) { p.onID("self", repeating(4, 1, "")) })},
		{
			"base inside an entry", "in neither",
			packOf(func(p *packBuilder) { p.onOffset(p.blob("base")+1, repeating(4, 1, "")) }),
		},
		{"base before the pack", "in neither", packOf(func(p *packBuilder) { p.onOffset(0, repeating(4, 1, "")) })},
		{
			"delta for another size", "invalid delta",
			packOf(func(p *packBuilder) { p.onID("landed", repeating(7, 1, "")) }),
		},
		{"empty delta", "invalid delta", packOf(func(p *packBuilder) { p.onID("landed", nil) })},
	}
}

func TestPackRefusesBeforeSpendingMemory(t *testing.T) {
	repo := repoForPacks()
	for _, test := range badPacks() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := readPack(bytes.NewReader(test.pack), repo)
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.name, err, test.want)
		}
		if spent := after.TotalAlloc - before.TotalAlloc; test.want == "larger than" && spent > 16*packLimit {
			t.Errorf("%s: allocated %d bytes", test.name, spent)
		}
	}
}

// emptyBlocks is a deflate stream that never ends and never gives a byte.
type emptyBlocks struct{ sent int }

func (e *emptyBlocks) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = "\x00\x00\x00\xff\xff"[(e.sent+i)%5]
	}
	e.sent += len(p)
	return len(p), nil
}

func TestPackWithoutEnd(t *testing.T) {
	in := io.MultiReader(strings.NewReader("PACK\x00\x00\x00\x02\x00\x00\x00\x01\x31\x78\x9c"), &emptyBlocks{})
	if _, err := readPack(in, repoForPacks()); err == nil || !strings.Contains(err.Error(), "larger than") {
		t.Errorf("got %v", err)
	}
}

func FuzzReadPack(f *testing.F) {
	f.Add(packOf(everyDelta))
	for _, test := range badPacks() {
		if len(test.pack) < 1000 {
			f.Add(test.pack)
		}
	}
	repo := repoForPacks()
	f.Fuzz(func(t *testing.T, data []byte) {
		// With a checksum that fits, what a change does to the rest shows.
		body := data[:max(0, len(data)-sha1.Size)]
		sum := sha1.Sum(body)
		pack, err := readPack(bytes.NewReader(slices.Concat(body, sum[:])), repo)
		if err != nil {
			return
		}
		if got, err := pack.Fetch([]object.ID{blobOf("later").ID}, packLimit); err == nil &&
			string(got[0].Data) != "later" {
			t.Fatalf("an object is not what its name says: %q", got[0].Data)
		}
	})
}
