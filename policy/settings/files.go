package settings

// Files bounds what anyone may push.
type Files struct {
	// MaxBytes is the size of the largest file. Zero is no bound.
	MaxBytes int64 `toml:"max_bytes"`
}
