package whatif

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/snapshot"
	"github.com/allot-scheduler/allot/internal/text"
	"github.com/allot-scheduler/allot/internal/yamlsize"
)

// MaxManifestSize is the most bytes of a file of manifests.
const MaxManifestSize = 32 << 20

// mostKeys limits one map, since the search for repeated keys costs the square of its size.
const mostKeys = 1000

// density leaves room for Nodes as kubectl prints them, with their images.
var density = yamlsize.Density{Base: 50_000, PerEntry: 2000, Most: 4_000_000, Entries: map[string]int{"apiVersion": 100_000}}

// ReadManifests reads Kubernetes objects, and lists of them, from YAML or JSON.
// As kubectl does, it refuses unknown fields: a misspelt request would preview as none.
func ReadManifests(r io.Reader) ([]mockcluster.Object, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxManifestSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxManifestSize {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", MaxManifestSize>>20)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("it cannot be decoded: %w", err)
	}
	limit := density.Limit(data)
	if line := yamlsize.LineOver(data, limit); line > 0 {
		return nil, fmt.Errorf("line %d: it has more than the limit of %d values, which is %d and %d for each object",
			line, limit, density.Base, density.PerEntry)
	}
	sizes := &yamlsize.Expansion{Most: limit + len(data)/32, MostKeys: mostKeys}
	var objects []mockcluster.Object
	documents := yamlv3.NewDecoder(bytes.NewReader(data))
	for number := 1; ; number++ {
		document, err := nextDocument(documents, sizes)
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil && string(document) != "null" {
			objects, err = appendObjects(objects, document, true)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %s", number, text.Safe(err.Error()))
		}
	}
	if len(objects) == 0 {
		return nil, errors.New("it holds no object")
	}
	return objects, nil
}

// nextDocument returns JSON. One parser finds the documents and names the lines
// of the whole file; kubectl's own then gives the values their types.
func nextDocument(documents *yamlv3.Decoder, sizes *yamlsize.Expansion) ([]byte, error) {
	var document yamlv3.Node
	if err := documents.Decode(&document); err != nil {
		return nil, err
	}
	if fault := sizes.Measure(&document); fault != nil {
		return nil, fmt.Errorf("line %d: %s", fault.Line, fault.Message)
	}
	if err := document.Decode(new(any)); err != nil { // It finds repeated keys.
		return nil, err
	}
	data, err := yamlv3.Marshal(&document)
	if err != nil {
		return nil, err
	}
	return yaml.YAMLToJSON(data)
}

func appendObjects(objects []mockcluster.Object, data []byte, top bool) ([]mockcluster.Object, error) {
	var head struct {
		metav1.TypeMeta
		Items []json.RawMessage `json:"items"`
	}
	if err := json.Unmarshal(data, &head); err != nil || head.Kind == "" || head.APIVersion == "" {
		return nil, errors.New("it is not a Kubernetes object with an apiVersion and a kind")
	}
	if top && strings.HasSuffix(head.Kind, "List") {
		for i, item := range head.Items {
			var err error
			objects, err = appendObjects(objects, item, false)
			if err != nil {
				return nil, fmt.Errorf("item %d: %w", i+1, err)
			}
		}
		return objects, nil
	}
	object, err := snapshot.Decode(head.GroupVersionKind(), data)
	if _, custom := object.(*unstructured.Unstructured); err == nil && !custom {
		var unknown []error
		unknown, err = strictjson.UnmarshalStrict(data, object)
		if len(unknown) > 0 {
			err = unknown[0]
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", describe(object), err)
	}
	return append(objects, object), nil
}

func describe(object mockcluster.Object) string {
	return fmt.Sprintf("%s %q", text.Safe(object.GetObjectKind().GroupVersionKind().Kind), cmp.Or(object.GetName(), object.GetGenerateName()))
}
