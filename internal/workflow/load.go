package workflow

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"github.com/tracebench/tracebench/internal/files/fileset"
	"github.com/tracebench/tracebench/internal/files/yamldoc"
	"github.com/tracebench/tracebench/internal/text/textfile"
)

// MaxFileSize bounds a workflow's file, in bytes.
const MaxFileSize = 1 << 20

var errTooLarge = fmt.Errorf("got more than %d bytes, want a workflow of at most that", MaxFileSize)

// Load reads and validates a workflow's file. What is wrong in it is returned as Problems.
func Load(path string) (*Workflow, error) {
	data, err := textfile.Read(path, MaxFileSize)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Files lists the *.yaml and *.yml files of a folder, in the order of their
// names. It is an error if there is none.
func Files(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		ext := strings.ToLower(filepath.Ext(entry.Name()))
		if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && (ext == ".yaml" || ext == ".yml") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s: got no *.yaml file, want a folder that `tracebench compile --out` wrote", dir)
	}
	return paths, nil
}

// LoadDir loads the [Files] of a folder, as one whole set.
func LoadDir(dir string) ([]*Workflow, error) {
	var all []*Workflow
	err := fileset.Read(dir, func() (err error) {
		all, err = loadFiles(dir)
		return err
	})
	return all, err
}

func loadFiles(dir string) ([]*Workflow, error) {
	paths, err := Files(dir)
	if err != nil {
		return nil, err
	}
	var all []*Workflow
	var errs []error
	files := map[string]string{}
	for _, path := range paths {
		w, err := Load(path)
		switch {
		case err != nil:
			errs = append(errs, err)
		case files[w.Name] != "":
			errs = append(errs, fmt.Errorf("%s: the name %q is taken by %s; rename or remove one", path, w.Name, files[w.Name]))
		default:
			all, files[w.Name] = append(all, w), path
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return all, nil
}

// Parse is Load for UTF-8 in memory. The file's name is used in errors.
func Parse(file string, data []byte) (*Workflow, error) {
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("%s: %w", file, errTooLarge)
	}
	d, w := &decoder{report{file: file, places: map[string]*token.Position{}}}, &Workflow{}
	if root := d.document(strings.ReplaceAll(string(data), "\r\n", "\n")); root != nil && d.header(root) {
		d.value("", root, reflect.ValueOf(w).Elem())
	}
	if len(d.problems) == 0 {
		validate(w, &d.report)
	}
	if err := d.err(); err != nil {
		return nil, err
	}
	return w, nil
}

// A decoder fills the types from the syntax tree. Unlike the library's, it goes
// on after an error, keeps positions, and takes text as written: `expr: 1.50`.
type decoder struct{ report }

func (d *decoder) document(text string) ast.Node {
	root, problem := yamldoc.Parse(text, "workflow")
	if problem != nil {
		d.addAt(problem.At, "", "%s", problem.Message)
	}
	return root
}

// header comes first because the keys of another format or version mean nothing here.
func (d *decoder) header(root ast.Node) bool {
	found := map[string]*token.Token{}
	if m, ok := root.(*ast.MappingNode); ok {
		for _, kv := range m.Values {
			found[kv.Key.GetToken().Value] = kv.Value.GetToken()
		}
	}
	if t := found["format"]; t == nil || t.Value != Format {
		d.addAt(root.GetToken().Position, "", "not a workflow: want the line `format: %s`", Format)
	} else if t := found["version"]; t != nil {
		if n, _ := strconv.Atoi(t.Value); n > Version {
			d.addAt(t.Position, "version", "got %d, want %d; a newer tracebench wrote this file, so upgrade", n, Version)
		}
	}
	return len(d.problems) == 0
}

func (d *decoder) value(path string, node ast.Node, into reflect.Value) {
	if d.places[path] = node.GetToken().Position; node.Type() == ast.NullType && into.Kind() != reflect.String {
		return
	}
	text, scalar := scalarText(node)
	list, isList := node.(*ast.SequenceNode)
	object, isObject := node.(*ast.MappingNode)
	var err error
	var ok bool
	var want string
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.value(path, node, into.Elem())
		return
	case reflect.String:
		into.SetString(text)
		ok, want = scalar, "text; quote it if it starts with a bracket or holds a colon"
	case reflect.Bool:
		into.SetBool(strings.EqualFold(text, "true"))
		ok, want = node.Type() == ast.BoolType, "true or false"
	case reflect.Int:
		var n int
		n, err = strconv.Atoi(text)
		into.SetInt(int64(n))
		ok, want = err == nil && n >= 0, "a whole number, 0 or more"
	case reflect.Float64:
		var f float64
		f, err = strconv.ParseFloat(text, 64)
		into.SetFloat(f)
		ok, want = err == nil, "a number"
	case reflect.Slice:
		if ok, want = isList, "a list"; ok && len(list.Values) > 0 {
			into.Set(reflect.MakeSlice(into.Type(), len(list.Values), len(list.Values)))
			for i, item := range list.Values {
				d.value(index(path, i), item, into.Index(i))
			}
		}
	default:
		if ok, want = isObject, "lines of `key: value`"; ok {
			d.object(path, object, into)
		}
	}
	if !ok && scalar {
		d.add(path, "got %.40q, want %s", text, want)
	} else if !ok {
		d.add(path, "got a %s, want %s", node.Type().YAMLName(), want)
	}
}

func scalarText(node ast.Node) (string, bool) {
	if block, ok := node.(*ast.LiteralNode); ok {
		return block.Value.Value, true
	}
	if _, ok := node.(ast.ScalarNode); !ok {
		return "", false
	}
	if t := node.GetToken(); t.Type != token.ImplicitNullType {
		return t.Value, true
	}
	return "", true
}

func (d *decoder) object(path string, node *ast.MappingNode, into reflect.Value) {
	var keys []string
	if into.Kind() == reflect.Struct {
		for f := range into.Type().Fields() {
			key, _ := keyOf(f)
			keys = append(keys, key)
		}
	} else {
		into.Set(reflect.MakeMap(into.Type()))
	}
	for i, kv := range node.Values {
		at := kv.Key.GetToken().Position
		if i == 0 {
			d.places[path] = at
		}
		key, _ := scalarText(kv.Key)
		switch field := slices.Index(keys, key); {
		case into.Kind() == reflect.Map:
			value := reflect.New(into.Type().Elem()).Elem()
			d.value(child(path, key), kv.Value, value)
			into.SetMapIndex(reflect.ValueOf(key), value)
		case field < 0:
			d.addAt(at, path, "unknown key %q%s", key, hint(key, keys))
		default:
			d.value(child(path, key), kv.Value, into.Field(field))
		}
	}
}
