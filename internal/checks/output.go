package checks

import (
	"errors"
	"fmt"
)

// Of a check's output the start and the end are kept. Past maxOutput it is stopped.
const (
	keepHead  = 16 << 10
	keepTail  = 48 << 10
	maxOutput = 256 << 20
)

var errOutput = errors.New("it printed more than 256 MiB")

type output struct {
	head, tail []byte
	total      int64
	stop       func(error)
}

func (o *output) Write(p []byte) (int, error) {
	o.total += int64(len(p))
	if o.total > maxOutput {
		o.stop(errOutput)
	}
	n := min(len(p), keepHead-len(o.head))
	o.head = append(o.head, p[:n]...)
	o.tail = append(o.tail, p[n:]...)
	if len(o.tail) > 2*keepTail {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-keepTail:]...)
	}
	return len(p), nil
}

func (o *output) bytes() []byte {
	text, tail := o.head, o.tail[max(0, len(o.tail)-keepTail):]
	if dropped := o.total - int64(len(text)+len(tail)); dropped > 0 {
		text = fmt.Appendf(text, "\n[%d bytes left out]\n", dropped)
	}
	return append(text, tail...)
}
