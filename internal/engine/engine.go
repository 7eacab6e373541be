// Package engine numbers the code below it: all that says how a file is divided
// into symbols, what a push does, and how it is merged.
package engine

// Version is in every entry of the log. It goes up in each release that changes any
// result of that code. An audit computes again the entries of its own version, and
// replays older ones from what they recorded.
const Version = 2
