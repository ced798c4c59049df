// Package files holds the packages that keep the user's files whole:
//
//	atomicfile  replaces a file all at once, or not at all
//	fileset     replaces a folder's generated files, and touches no other
//	scratch     makes a temporary file that cannot be left behind
//	yamldoc     reads YAML that a person may have edited
//
// They know no format of ours, and import neither the product nor the harness.
// For example, after a crash in this call, path has its old content or its new:
//
//	err := atomicfile.WriteBytes(path, data)
package files
