package gitdir

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zlib"

	"lonca.dev/lonca/internal/git/object"
)

var compressors = sync.Pool{New: func() any {
	w, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // the level is valid
	return w
}}

// EncodeLoose returns the content of an object's own file. It writes to memory, which cannot fail.
func EncodeLoose(obj object.Object) []byte {
	var b bytes.Buffer
	w, _ := compressors.Get().(*zlib.Writer)
	defer compressors.Put(w)
	w.Reset(&b)
	fmt.Fprintf(w, "%s %d\x00", obj.Type, len(obj.Data))
	_, _ = w.Write(obj.Data)
	_ = w.Close()
	return b.Bytes()
}
