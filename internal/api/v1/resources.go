package v1

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/allot-scheduler/allot/internal/resource"
)

// MarshalJSON writes GPUs as decimals. The map itself has them in thousandths.
func (r Resources) MarshalJSON() ([]byte, error) {
	if r == nil {
		return []byte("null"), nil
	}
	// A page of nodes has thousands, so this does without reflection.
	text := append(make([]byte, 0, 32*len(r)+2), '{')
	for i, name := range slices.Sorted(maps.Keys(r)) {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(appendName(text, name), ':')
		if resource.Divisible(name) {
			text = append(text, resource.Format(name, r[name])...)
		} else {
			text = strconv.AppendInt(text, r[name], 10)
		}
	}
	return append(text, '}'), nil
}

func appendName(text []byte, name string) []byte {
	if !strings.ContainsFunc(name, func(c rune) bool { return c < ' ' || c > '~' || c == '"' || c == '\\' }) {
		return append(append(append(text, '"'), name...), '"')
	}
	escaped, _ := json.Marshal(name) // Strings always marshal.
	return append(text, escaped...)
}

// UnmarshalJSON undoes MarshalJSON.
func (r *Resources) UnmarshalJSON(data []byte) error {
	var shown map[string]json.Number
	if err := json.Unmarshal(data, &shown); err != nil || shown == nil {
		return err
	}
	amounts := make(map[string]int64, len(shown))
	for name, number := range shown {
		value, err := number.Int64()
		if resource.Divisible(name) {
			var devices float64
			devices, err = number.Float64()
			value = resource.FromShown(name, devices)
		}
		if err != nil {
			return fmt.Errorf("the amount of %s: %w", name, err)
		}
		amounts[name] = value
	}
	*r = amounts
	return nil
}
