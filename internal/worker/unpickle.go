package worker

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"strconv"
	"unicode/utf8"

	"github.com/nlpodyssey/gopickle/pickle"
	python "github.com/nlpodyssey/gopickle/types"
	"github.com/shopspring/decimal"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var errForeign = errors.New("not a value that Spark takes")

func foreign() *fault.Decline {
	return fault.Declined("such a result from a Python function that does not use Arrow")
}

// decimalClass is decimal.Decimal.
type decimalClass struct{}

// Call implements [python.Callable].
func (decimalClass) Call(args ...any) (any, error) {
	if len(args) == 1 {
		if text, ok := args[0].(string); ok {
			return decimal.NewFromString(text)
		}
	}
	return nil, errForeign
}

// unpickleRows reads a batch of results: single values if there is one column, and otherwise tuples.
func unpickleRows(schema *types.Type, data []byte) []types.Row {
	unpickler := pickle.NewUnpickler(bytes.NewReader(data))
	unpickler.FindClass = func(module, name string) (any, error) {
		if module == "decimal" && name == "Decimal" {
			return decimalClass{}, nil
		}
		return nil, errForeign
	}
	loaded, err := unpickler.Load()
	batch, ok := loaded.(*python.List)
	if err != nil || !ok {
		panic(foreign())
	}
	return plan.Map(*batch, func(result any) types.Row {
		if len(schema.Fields) == 1 {
			result = &python.Tuple{result}
		}
		row, _ := convert(result, schema).([]any)
		return row
	})
}

// convert follows the JVM: an object of the wrong class becomes NULL, an
// integer that is too wide wraps, and anything at all becomes a string.
func convert(object any, t *types.Type) any {
	if t == types.String && object != nil {
		return javaString(object)
	}
	switch v := object.(type) {
	case nil, *big.Int, *python.Dict:
	case bool:
		if t == types.Boolean {
			return v
		}
	case int:
		return convertInteger(int64(v), t)
	case float64:
		if t.IsFloating() && math.IsNaN(v) {
			return types.NaN
		} else if t.IsFloating() {
			return t.Round(v)
		}
	case types.Decimal:
		if t.IsDecimal() {
			fitted, ok := t.Fit(v)
			if !ok {
				panic(foreign())
			}
			return fitted
		}
	case string:
		if t == types.Binary {
			return javaString(v)
		}
	case []byte:
		return convertBytes(v, t)
	case *python.ByteArray:
		return convertBytes(*v, t)
	case *python.List:
		if t.Kind == types.ArrayKind {
			return convertEach(*v, t)
		}
	case *python.Tuple:
		if t.IsNested() {
			return convertEach(*v, t)
		}
	default:
		panic(foreign())
	}
	return nil
}

func convertInteger(n int64, t *types.Type) any {
	switch {
	case t.IsIntegral():
		return t.Wrap(n)
	case t.IsTimestamp(), t.Kind == types.DayTimeKind, t == types.Date && n == types.Integer.Wrap(n):
		return n
	}
	return nil
}

func convertBytes(data []byte, t *types.Type) any {
	switch {
	case t == types.Binary:
		return string(data)
	case t.IsNested(): // the JVM takes it for an array
		panic(foreign())
	}
	return nil
}

func convertEach(objects []any, t *types.Type) []any {
	if t.Kind == types.StructKind && len(objects) != len(t.Fields) {
		panic(foreign())
	}
	values := make([]any, len(objects))
	for i, object := range objects {
		if t.Kind == types.StructKind {
			values[i] = convert(object, t.Fields[i].Type)
		} else {
			values[i] = convert(object, t.Elem)
		}
	}
	return values
}

// javaString is toString of the object that the JVM unpickles.
func javaString(object any) string {
	switch v := object.(type) {
	case string:
		if utf8.ValidString(v) {
			return v
		}
	case bool:
		return strconv.FormatBool(v)
	case int:
		return strconv.Itoa(v)
	case *big.Int:
		return v.String()
	case float64:
		return functions.Format(&conf.Settings{}, v, types.Double)
	case types.Decimal:
		if v.Exponent() <= 0 && v.NumDigits()+int(v.Exponent()) > -6 { // Java gives others an exponent
			return v.StringFixed(-v.Exponent())
		}
	}
	panic(foreign())
}
