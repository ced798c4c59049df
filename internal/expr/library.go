package expr

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"

	"github.com/tracebench/tracebench/internal/jsonval"
)

// library has CEL's own functions, such as split and timestamp. Those that the
// table lacks are called one at a time, on operands that we have evaluated.
var library = sync.OnceValue(func() *cel.Env {
	return must(cel.NewEnv(ext.Strings(), ext.Lists(), cel.CrossTypeNumericComparisons(true)))
})

// must is for environments whose options are fixed, where an error is a bug.
func must(env *cel.Env, err error) *cel.Env {
	if err != nil {
		panic(err)
	}
	return env
}

// A foreign value is one of CEL's that JSON lacks: a timestamp, a duration, a
// type or bytes. It can be an operand, but not a result.
func isForeign(v any) bool {
	switch v.(type) {
	case nil, bool, string, json.Number, []any, map[string]any:
		return false
	}
	return true
}

// IsJSON reports whether a result of [Expr.Apply] is a JSON value.
func IsJSON(v any) bool { return wantJSON(v) == nil }

func wantJSON(v any) (err error) {
	jsonval.Leaves(v, func(_ jsonval.Path, leaf any) {
		if foreign, ok := leaf.(ref.Val); ok {
			err = fmt.Errorf("got a %s, want a JSON value", foreign.Type().TypeName())
		}
	})
	return err
}

func equalForeign(a, b any) bool { return toCEL(a).Equal(toCEL(b)) == types.True }

func compareForeign(a, b any) (int, error) {
	// A number is ordered among numbers alone, though CEL sees a long one as text.
	_, isNumber := a.(json.Number)
	if x, ok := toCEL(a).(traits.Comparer); ok && !isNumber {
		if sign, ok := x.Compare(toCEL(b)).(types.Int); ok {
			return int(sign), nil
		}
	}
	return 0, fmt.Errorf("%w: cannot order a %s and a %s", errNoOverload, jsonval.Kind(a), jsonval.Kind(b))
}

// calls holds a program for each function and number of operands.
var calls sync.Map

// delegate has the library apply e's function to args.
func delegate(e *Expr, args []any) (any, error) {
	call := &Expr{Op: e.Op, Name: e.Name, Method: e.Method}
	vars := make(map[string]any, len(args))
	for i, arg := range forLibrary(e.Op, args) {
		name := "a" + strconv.Itoa(i)
		call.Args = append(call.Args, &Expr{Op: OpVar, Name: name})
		vars[name] = toCEL(arg)
	}
	program, err := programOf(call.String())
	if err != nil {
		return nil, err
	}
	v, _, err := program.Eval(vars)
	if err != nil {
		return nil, err
	}
	return fromCEL(v)
}

func programOf(source string) (cel.Program, error) {
	if program, ok := calls.Load(source); ok {
		return program.(cel.Program), nil
	}
	tree, issues := library().Parse(source)
	if issues.Err() != nil {
		return nil, issues.Err()
	}
	program, err := library().Program(tree)
	if err == nil {
		calls.Store(source, program)
	}
	return program, err
}

// adapter shows lists and objects to CEL without copying them.
type adapter struct{}

func (adapter) NativeToValue(v any) ref.Val { return toCEL(v) }

func toCEL(v any) ref.Val {
	switch v := v.(type) {
	case map[string]any:
		return types.NewStringInterfaceMap(adapter{}, v)
	case []any:
		return types.NewDynamicList(adapter{}, v)
	case json.Number:
		plain := json.Number(jsonval.Number(v))
		if n, err := plain.Int64(); err == nil {
			return types.Int(n)
		}
		if fitsFloat(plain) {
			f, _ := plain.Float64()
			return types.Double(f)
		}
		// As text it keeps every digit through slice and reverse.
		return longNumber{types.String(plain)}
	}
	return types.DefaultTypeAdapter.NativeToValue(v)
}

func fromCEL(v ref.Val) (any, error) {
	switch v := v.(type) {
	case types.Null:
		return nil, nil
	case longNumber:
		return json.Number(v.String), nil
	case types.Bool, types.String:
		return v.Value(), nil
	case types.Int, types.Uint:
		return json.Number(fmt.Sprint(v.Value())), nil
	case types.Double:
		if f := float64(v); !math.IsNaN(f) && !math.IsInf(f, 0) {
			return jsonval.Float(f), nil
		}
		return nil, fmt.Errorf("got %v, want a finite number", v)
	case traits.Mapper:
		// No function of the library makes an object, so this is one of ours.
		return v.Value(), nil
	case traits.Lister:
		list := []any{}
		for it := v.Iterator(); it.HasNext() == types.True; {
			item, err := fromCEL(it.Next())
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		return list, nil
	}
	return v, nil
}
