package cli

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/allot-scheduler/allot/internal/config"
)

// faultyFile is the name under which a page shows queues that are to be refused.
const faultyFile = "faulty.yaml"

func TestManualFilesLoad(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(repository, "deploy/values.schema.json"))
	must(t, err)
	defaults, err := yaml.YAMLToJSON([]byte(readInRepository(t, "deploy/values.yaml")))
	must(t, err)
	values := chartValues{schema, defaults}
	for _, p := range readManual(t) {
		for _, b := range p.blocks {
			if err := loadBlock(b, values); (err != nil) != (b.file == faultyFile) {
				t.Errorf("%s:%d: loading the block gave the error %v", p.path, b.line, err)
			}
		}
	}
}

func loadBlock(b block, values chartValues) error {
	switch b.language {
	case "sh", "console": // TestManualCommands has these.
		return nil
	case "yaml":
		return loadYAML(b.text, values)
	case "json":
		return json.Unmarshal([]byte(b.text), new(any))
	case "csv":
		_, err := csv.NewReader(strings.NewReader(b.text)).ReadAll()
		return err
	case "", "text", "mermaid":
		if strings.HasPrefix(b.text, "$ ") || strings.HasPrefix(b.text, "allot ") {
			return errors.New("commands belong in a block of sh or console")
		}
		return nil
	}
	return fmt.Errorf("nothing checks a block of %s", b.language)
}

// loadYAML takes a queues.yaml, a list of root's children, Kubernetes' manifests, or values of the chart.
func loadYAML(text string, values chartValues) error {
	switch {
	case strings.HasPrefix(text, "partitions:"):
		return loadQueues(text)
	case strings.HasPrefix(text, "- "):
		const above = "partitions:\n- queues:\n  - name: root\n    submitacl: '*'\n    queues:"
		return loadQueues(above + strings.ReplaceAll("\n"+text, "\n", "\n    "))
	case strings.HasPrefix(text, "apiVersion:"):
		decoder := serializer.NewCodecFactory(scheme.Scheme, serializer.EnableStrict).UniversalDeserializer()
		var errs []error
		for manifest := range strings.SplitSeq(text, "\n---\n") {
			_, _, err := decoder.Decode([]byte(manifest), nil, nil)
			errs = append(errs, err)
		}
		return errors.Join(errs...)
	}
	return values.check(text)
}

type chartValues struct {
	schema   *jsonschema.Schema
	defaults []byte // as JSON
}

// check lays some values over the defaults, as Helm does, and validates the result.
func (c chartValues) check(text string) error {
	given, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return err
	}
	merged, err := jsonpatch.MergePatch(c.defaults, given)
	if err != nil {
		return err
	}
	values, err := jsonschema.UnmarshalJSON(bytes.NewReader(merged))
	if err != nil {
		return err
	}
	return c.schema.Validate(values)
}

func loadQueues(text string) error {
	loaded, err := config.Load([]byte(text))
	if err == nil && len(loaded.Warnings) > 0 {
		return errors.New(loaded.Warnings[0].Message)
	}
	return err
}
