package merge

import "math"

// maxEdits is how far a search for a shortest edit goes before it settles for the best start so far.
const maxEdits = 256

// myers is the linear-space form of Myers's difference algorithm.
type myers struct {
	a, b subsequence
	// forward and backward hold the furthest x reached on each diagonal x-y, from either corner.
	forward, backward []int
}

// box is a[x0:x1] against b[y0:y1].
type box struct{ x0, x1, y0, y1 int }

func (d *myers) compare(r box) {
	a, b := d.a.ids, d.b.ids
	for {
		for r.x0 < r.x1 && r.y0 < r.y1 && a[r.x0] == b[r.y0] {
			r.x0++
			r.y0++
		}
		for r.x0 < r.x1 && r.y0 < r.y1 && a[r.x1-1] == b[r.y1-1] {
			r.x1--
			r.y1--
		}
		if r.x0 == r.x1 || r.y0 == r.y1 {
			d.a.mark(r.x0, r.x1)
			d.b.mark(r.y0, r.y1)
			return
		}
		x, y := d.split(r)
		d.compare(box{r.x0, x, r.y0, y})
		r.x0 = x
		r.y0 = y
	}
}

// split returns a point inside r that a short edit passes through.
func (d *myers) split(r box) (x, y int) {
	a, b, shift := d.a.ids, d.b.ids, len(d.b.ids)+1
	f := front{reach: d.forward, low: r.x0 - r.y0 + shift, high: r.x0 - r.y0 + shift}
	g := front{reach: d.backward, low: r.x1 - r.y1 + shift, high: r.x1 - r.y1 + shift}
	f.reach[f.low] = r.x0
	g.reach[g.low] = r.x1
	lowest := r.x0 - r.y1 + shift
	highest := r.x1 - r.y0 + shift
	odd := (f.low-g.low)&1 != 0
	bestX, bestY := r.x0+1, r.y0
	for range maxEdits {
		f.widen(lowest, highest, -1)
		for k := f.high; k >= f.low; k -= 2 {
			x = max(f.reach[k-1]+1, f.reach[k+1])
			y = x - k + shift
			for x < r.x1 && y < r.y1 && a[x] == b[y] {
				x, y = x+1, y+1
			}
			f.reach[k] = x
			if odd && g.covers(k) && g.reach[k] <= x {
				return x, y
			}
			if x < r.x1 && y < r.y1 && x+y > bestX+bestY {
				bestX, bestY = x, y
			}
		}
		g.widen(lowest, highest, math.MaxInt)
		for k := g.high; k >= g.low; k -= 2 {
			x = min(g.reach[k-1], g.reach[k+1]-1)
			y = x - k + shift
			for x > r.x0 && y > r.y0 && a[x-1] == b[y-1] {
				x, y = x-1, y-1
			}
			g.reach[k] = x
			if !odd && f.covers(k) && x <= f.reach[k] {
				return x, y
			}
		}
	}
	return bestX, bestY
}

// front is the diagonals that a search from one corner has reached.
type front struct {
	reach     []int
	low, high int
}

func (f *front) covers(k int) bool { return f.low <= k && k <= f.high }

// widen steps to the diagonals of one more edit, and fences them with a value that never wins.
func (f *front) widen(lowest, highest, fence int) {
	if f.low > lowest {
		f.low--
		f.reach[f.low-1] = fence
	} else {
		f.low++
	}
	if f.high < highest {
		f.high++
		f.reach[f.high+1] = fence
	} else {
		f.high--
	}
}
