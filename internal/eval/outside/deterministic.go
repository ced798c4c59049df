package outside

// Deterministic tells the gate that a file's answers have no run-to-run noise.
func (*file) Deterministic() bool { return true }
