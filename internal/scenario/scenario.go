// Package scenario plays scenario files against any cluster, and judges a scheduler only by what happens to the pods.
//
// A scenario is a first configuration and a list of steps; scenarios/README.md has the format. The player reaches
// the cluster through the API alone and stands in for the kubelets, so the same file runs on a real API server and
// on the mock. It reads time only through the time package, so in a testing/synctest bubble its waits cost nothing.
package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"
)

// What the scheduler under test must answer to.
const (
	SchedulerName = "yunikorn"
	Namespace     = "yunikorn"
	ConfigMap     = "yunikorn-configs"
)

// Scenario is one file.
type Scenario struct {
	Name  string `json:"-"` // the file's name, without its extension
	About string
	Needs []string // API group versions, each with an optional resource after it
	// Controllers has Kubernetes' controllers of workloads and claims run.
	Controllers bool
	// ServerFlags and FeatureGates are for the API server.
	ServerFlags  []string
	FeatureGates string
	Queues       string
	Steps        []Step
}

// Step has exactly one field set.
type Step struct {
	Nodes      *NodeSet
	Pods       *PodSet
	Apply      *unstructured.Unstructured
	Patch      *Patch
	Delete     *Deletion
	Queues     string
	Finish     []string
	FinishSet  string
	End        *Ending
	DeleteNode string
	Scheduler  string
	Sleep      metav1.Duration
	Expect     *Expectation
}

// Size is what a pod asks for, or a node has.
type Size struct {
	CPU, Memory, GPU resource.Quantity
}

// NodeSet is a number of like nodes, named Name-0, Name-1 and so on.
type NodeSet struct {
	Size
	Name   string
	Count  int
	Labels map[string]string
	Taints []v1.Taint
	GPUs   *GPUs
}

// PodSet is a number of like pods of one application. A second set of the same name carries the numbering on.
type PodSet struct {
	Size
	Name, Namespace     string
	Count               int
	App, Queue, User    string
	Groups              []string
	Priority            int32
	Recreate            bool
	Labels, Annotations map[string]string
	Owner               *metav1.OwnerReference
	Claim               *Claim
	Spec                v1.PodSpec
}

// Ending ends Count of a set's bound pods, in the order of their names, or all where Count is 0.
type Ending struct {
	Set   string
	Count int
	As    string // Succeeded, Failed, or Evicted as by a drain
}

const asEvicted = "Evicted"

// Target is one object, or else the pods of a set.
type Target struct {
	// APIVersion is needed only where two groups have the kind.
	APIVersion, Kind, Namespace, Name string
	Set                               string
}

// Deletion deletes its target.
type Deletion struct {
	Target
	GracePeriodSeconds *int64
}

// Patch changes its target.
type Patch struct {
	Target
	Subresource string
	Type        string // a key of patchTypes
	Body        json.RawMessage
}

var patchTypes = map[string]types.PatchType{
	"":          types.MergePatchType,
	"merge":     types.MergePatchType,
	"strategic": types.StrategicMergePatchType,
	"json":      types.JSONPatchType,
}

// Expectation must come true Within its time, and then Hold. All maps but Event are keyed by pod set, where "a+b"
// joins two sets.
type Expectation struct {
	Bound, Exist, Evicted, Unschedulable, Failed map[string]int
	Placed                                       map[string]map[string]int // by node or node set
	Reason                                       map[string]map[string]int // by the reason of the PodScheduled condition
	Message                                      map[string]string         // part of that condition's message, on some pod
	Event                                        map[string]string         // by object name: part of some event's note
	Demand                                       *int                      // demand pods that autoscalers see
	Within, Hold                                 metav1.Duration
}

// LoadDir reads every .yaml file in a folder, in order of name. It is an error if there is none.
func LoadDir(dir string) ([]*Scenario, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var all []*Scenario
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".yaml" {
			continue
		}
		s, err := Load(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		all = append(all, s)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("no scenario in %s", dir)
	}
	return all, nil
}

// Load reads one file.
func Load(path string) (*Scenario, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	s.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return s, nil
}

// Parse refuses unknown fields and unknown sets, since a misspelt expectation would check nothing.
func Parse(text []byte) (*Scenario, error) {
	var s Scenario
	if err := yaml.UnmarshalStrict(text, &s); err != nil {
		return nil, err
	}
	if len(s.Steps) == 0 {
		return nil, errors.New("no steps")
	}
	sets := map[string]bool{demandSet: true}
	for _, step := range s.Steps {
		for _, set := range step.makes() {
			sets[set] = true
		}
	}
	for i, step := range s.Steps {
		if err := step.check(sets); err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return &s, nil
}

// makes returns the pod sets that a step names: directly, or in a workload's templates.
func (s Step) makes() []string {
	var manifest any
	switch {
	case s.Pods != nil:
		return []string{s.Pods.Name}
	case s.Apply != nil:
		manifest = s.Apply.Object
	case s.Patch != nil:
		_ = json.Unmarshal(s.Patch.Body, &manifest) // The server says what is wrong with a bad one.
	}
	return setsIn(manifest)
}

// setsIn returns the sets that the labels of a manifest name, at any depth.
func setsIn(manifest any) (sets []string) {
	switch manifest := manifest.(type) {
	case map[string]any:
		if set, _, _ := unstructured.NestedString(manifest, "metadata", "labels", setLabel); set != "" {
			sets = append(sets, set)
		}
		for _, field := range manifest {
			sets = append(sets, setsIn(field)...)
		}
	case []any:
		for _, item := range manifest {
			sets = append(sets, setsIn(item)...)
		}
	}
	return sets
}

func (s Step) check(known map[string]bool) error {
	actions := 0
	for _, value := range reflect.ValueOf(s).Fields() {
		if !value.IsZero() {
			actions++
		}
	}
	var sets []string
	switch {
	case actions != 1:
		return fmt.Errorf("has %d actions, want one", actions)
	case s.Scheduler != "" && s.Scheduler != "kill" && s.Scheduler != "start":
		return fmt.Errorf("scheduler is %q, want kill or start", s.Scheduler)
	case s.Nodes != nil && s.Nodes.Name == "", s.Pods != nil && s.Pods.Name == "":
		return errors.New("the set has no name")
	case s.Patch != nil && (patchTypes[s.Patch.Type] == "" || len(s.Patch.Body) == 0):
		return errors.New("a patch needs a body, and the type merge, strategic or json")
	case s.Patch != nil:
		return s.Patch.check(known)
	case s.Delete != nil:
		return s.Delete.check(known)
	case s.End != nil && !slices.Contains([]string{string(v1.PodSucceeded), string(v1.PodFailed), asEvicted}, s.End.As):
		return fmt.Errorf("as is %q, want Succeeded, Failed or Evicted", s.End.As)
	case s.End != nil:
		sets = []string{s.End.Set}
	case s.FinishSet != "":
		sets = []string{s.FinishSet}
	case s.Expect != nil:
		sets = s.Expect.sets()
	}
	return checkSets(known, sets...)
}

func (t Target) check(known map[string]bool) error {
	switch {
	case t.Set != "" && t == Target{Set: t.Set}:
		return checkSets(known, t.Set)
	case t.Set == "" && t.Kind != "" && t.Name != "":
		return nil
	}
	return errors.New("name either a set, or a kind and a name")
}

func checkSets(known map[string]bool, sums ...string) error {
	for _, sum := range sums {
		for set := range strings.SplitSeq(sum, "+") {
			if set == "" || !known[set] {
				return fmt.Errorf("no step makes the pod set %q", set)
			}
		}
	}
	return nil
}
