// Package world defines what workflows run against. The packages under it are
// the built-in worlds and the MCP client, and worlds opens any of them by name.
//
// It may import only trace, so that any package can implement a World.
//
// To call a tool:
//
//	source, err := worlds.Open(ctx, "retail", worlds.Options{DataDir: dir})
//	...
//	defer source.Close()
//	output, err := source.New().Call(ctx, "list_all_product_types", nil)
package world
