// Package eval is the part of the harness that measures the product. Each
// subpackage runs one part of it over data sets, and fills in a result:
//
//	err := grading.Policy(ctx, result, sets, model)
//
// They may import the product, harness, baselines and datasets.
package eval
