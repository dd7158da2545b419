package watch

import (
	"fmt"
	"maps"
	"reflect"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

func TestOnlyEqualLabelsShareAMap(t *testing.T) {
	var d labelDecoder
	decode := func(labels map[string]string) map[string]string {
		var entries [][]byte
		for key, value := range labels {
			entry := protowire.AppendString(protowire.AppendTag(nil, 1, protowire.BytesType), key)
			entries = append(entries, protowire.AppendString(protowire.AppendTag(entry, 2, protowire.BytesType), value))
		}
		return d.decode(entries)
	}
	for i := range 3 * len(d.maps) {
		want := map[string]string{"job": "train", "index": fmt.Sprint(i), "empty": ""}
		first := decode(want)
		second := decode(want)
		if !maps.Equal(first, want) || reflect.ValueOf(first).Pointer() != reflect.ValueOf(second).Pointer() {
			t.Fatalf("%v is decoded as %v, and then as %v in a map of its own", want, first, second)
		}
	}
}
