package text

// styles are the sequences that set a terminal's colours, redraw a line or mark a link.
var styles = Pattern(`\x1b\[[0-9;:?]*[mKGhl]|\x1b\]8;[^\x07\x1b\n]*(?:\x07|\x1b\\)`)

// Unstyled returns what a program printed for a terminal, without its colours. It still needs Line or Block.
func Unstyled(printed string) string { return styles().ReplaceAllString(printed, "") }
