package repair

// These are for the tests through the cache, which imports this package.
var (
	AssertMinimal = assertMinimal
	Load          = load
	Solving       = options
	SignIn        = signIn
	Lend          = lend
)
