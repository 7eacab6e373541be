package environment

// watch calls work. macOS tells only root what is opened, so every file counts as read.
func watch(_ string, _ []string, _ map[string]bool, work func()) (complete bool) {
	work()
	return false
}
