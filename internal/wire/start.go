package wire

// Start is how the work in a push began, by the pusher's reflog. It is empty if that does not show.
type Start string

// The starts that make it less likely that a push squashes earlier commits.
const (
	// StartBranch work has only been committed to since a checkout.
	StartBranch Start = "branch"
	// StartElsewhere work was never checked out where it is pushed from.
	StartElsewhere Start = "elsewhere"
)
