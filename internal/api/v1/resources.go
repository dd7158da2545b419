package v1

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/allot-scheduler/allot/internal/resource"
)

// MarshalJSON writes GPUs as decimals. The map itself has them in thousandths.
func (r Resources) MarshalJSON() ([]byte, error) {
	if r == nil {
		return []byte("null"), nil
	}
	shown := make(map[string]json.Number, len(r))
	for name, value := range r {
		shown[name] = json.Number(strconv.FormatInt(value, 10))
		if resource.Divisible(name) {
			shown[name] = json.Number(resource.Format(name, value))
		}
	}
	return json.Marshal(shown)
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
