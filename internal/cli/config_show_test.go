package cli

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

const (
	shownQueues = `partitions:
- nodepools:
  - {name: gpu, selector: {gpu: 'yes'}}
  - {name: spot, selector: {spot: 'yes'}, exclusive: false}
  preemption: {roundcap: 5%}
  queues:
  - name: a
    submitacl: '*'
    resources: {guaranteed: 25%, max: {vcore: 40}}
    pools: {gpu: {guaranteed: {vcore: 4}, lendable: 25%, max: 50%}}
  - name: b
    submitacl: '*'
    resources: {guaranteed: 2w}
    properties: {preemption.policy: disabled, preemption.intraqueue: priority, preemption.minruntime: 5m, gang.timeout.max: 2h}
`
	shownTables = `Pool default
QUEUE  RESOURCE  GUARANTEED  EFFECTIVE  MAX  EFFECTIVE
root   vcore     -           100        -    100
  a    vcore     25%         25         40   40
  b    vcore     2w          75         -    100

Pool gpu (exclusive)
QUEUE  RESOURCE  GUARANTEED  EFFECTIVE  MAX  EFFECTIVE  LENDABLE
root   vcore     -           16         -    16         -
  a    vcore     4           4          50%  8          25%

Pool spot (lending)
QUEUE  RESOURCE  GUARANTEED  EFFECTIVE  MAX  EFFECTIVE
root   vcore     -           2          -    2
  a    vcore     -           0          40   2
  b    vcore     -           0          -    2

All pools
QUEUE  RESOURCE  GUARANTEED  EFFECTIVE  MAX  EFFECTIVE
root   vcore     -           118        -    118
  a    vcore     -           29         40   40
  b    vcore     -           75         -    102

preemption:  enabled true, quotapreemptionenabled false, strictbudgets false, observeonly false,
             balancing false, movesperhour 0, deadzone 0%, roundcap 5%, round 3s
reservation: enabled true
demandpods:  true

QUEUE   PREEMPTION  DELAY  INTRAQUEUE  QUOTA DELAY  MIN RUNTIME  MAX GANG TIMEOUT
root.b  disabled    30s    priority    -            5m0s         2h0m0s
`
)

func TestConfigShowForADescribedCluster(t *testing.T) {
	out, report, err := runConfigVerb(shownQueues, "show", "-", "--cluster", "cpu=100", "--cluster", "gpu:vcore=16", "--cluster=spot:vcore=2000m")
	if diff := cmp.Diff(shownTables, out); err != nil || report != "" || diff != "" {
		t.Errorf("error %v, report %q\n%s", err, report, diff)
	}
}

func TestConfigShowRefusesABadSize(t *testing.T) {
	for sizes, want := range map[string]string{
		"":                        "is not a resource with a quantity",
		"vcore=1,memory":          `"memory" is not a resource with a quantity`,
		"memory=1.5Gi":            "1536Mi",
		"cpu=1,vcore=2":           "vcore is given twice",
		"tpu:vcore=1":             `there is no pool "tpu"; the file has default, gpu, spot`,
		"vcore=1 default:pods=10": "has a size already",
	} {
		args := []string{"show", "-"}
		for size := range strings.SplitSeq(sizes, " ") {
			args = append(args, "--cluster", size)
		}
		if out, _, err := runConfigVerb(shownQueues, args...); out != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: output %q, error %v, want %q", sizes, out, err, want)
		}
	}
}

func TestConfigShowForTheLiveCluster(t *testing.T) {
	cluster := mockcluster.New(mockcluster.Options{})
	for _, n := range []struct {
		name, cpu string
		labels    map[string]string
	}{
		{"plain-0", "60", nil},
		{"plain-1", "40", nil},
		{"gpu", "8", map[string]string{"gpu": "yes"}},
		{"both", "8", map[string]string{"gpu": "yes", "spot": "yes"}},
		{"spot", "2", map[string]string{"spot": "yes"}},
	} {
		room := v1.ResourceList{v1.ResourceCPU: apiresource.MustParse(n.cpu), v1.ResourcePods: apiresource.MustParse("110")}
		if err := cluster.Add(&v1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.name, Labels: n.labels}, Status: v1.NodeStatus{Allocatable: room}}); err != nil {
			t.Fatal(err)
		}
	}
	loaded, err := config.Load([]byte(shownQueues))
	if err != nil {
		t.Fatal(err)
	}
	var out, report strings.Builder
	if err := showLive(t.Context(), &out, &report, loaded.Config, cluster.Config()); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(shownTables, out.String()); diff != "" {
		t.Error(diff)
	}
	if want := "warning: the pools gpu and spot select the node both; such a node goes to the first\n"; report.String() != want {
		t.Errorf("the report is %q, want %q", &report, want)
	}

	connection := cluster.Connect()
	connection.Cut()
	if err := showLive(t.Context(), &out, &report, loaded.Config, connection.Config()); err == nil || !strings.Contains(err.Error(), "list the nodes") {
		t.Errorf("without a connection the error is %v", err)
	}
}

func TestConfigShowHasTemplatesShrinkageBudgetsAndWindows(t *testing.T) {
	const values = `yunikornDefaults:
  queues.yaml: |
    partitions:
    - usage: {timezone: Europe/Berlin}
      windows:
      - {name: firmware, selector: {rack: r7}, start: 2027-03-13 08:00, duration: 4h, evict: true}
      - {name: lecture, nodes: [n1, n2], queue: root.a, start: Tuesday 09:00, duration: 3h, lead: 0s}
      queues:
      - name: a
        submitacl: '*'
        resources: {guaranteed: {vcore: 150}}
        budget: {period: month, hours: {nvidia.com/gpu: 500}}
        limits: [{users: ['*'], budget: {period: week, hours: {vcore: 0.5}}}]
      - name: b
        parent: true
        resources: {guaranteed: {vcore: 50}}
        childtemplate: {resources: {guaranteed: {vcore: 2}, max: 50%}, budget: {period: day, hours: {memory: 64}}}
`
	const want = `QUEUE           RESOURCE  GUARANTEED  EFFECTIVE  MAX  EFFECTIVE
root            vcore     -           100        -    100
  a             vcore     150         75         -    100
  b             vcore     50          25         -    100
    (template)  vcore     2           -          50%  -
The guarantees of vcore below root have shrunk to fit: they ask for 200, and get 100.

preemption:  enabled true, quotapreemptionenabled false, strictbudgets false, observeonly false,
             balancing false, movesperhour 0, deadzone 0%, roundcap off
reservation: enabled true
demandpods:  true

BUDGET OF  FOR     RESOURCE        PERIOD  HOURS
root.a     all     nvidia.com/gpu  month     500
root.a     user *  vcore           week      0.5
root.b.*   all     memory          day        64

WINDOW    FOR          START                           DURATION  LEAD     EVICTS  NODES
firmware  maintenance  2027-03-13 08:00 Europe/Berlin  4h0m0s    24h0m0s  true    rack=r7
lecture   root.a       Tuesday 09:00 Europe/Berlin     3h0m0s    0s       false   n1,n2
`
	out, _, err := runConfigVerb(values, "show", "-", "--cluster", "vcore=100")
	if diff := cmp.Diff(want, out); err != nil || diff != "" {
		t.Errorf("error %v\n%s", err, diff)
	}
	out, _, err = runConfigVerb(values, "show", "-", "--cluster", "vcore=200")
	if err != nil || strings.Contains(out, "shrunk") {
		t.Errorf("where all fits, the error is %v and the output:\n%s", err, out)
	}
}
