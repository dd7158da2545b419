package devices_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/enginetest"
	"github.com/allot-scheduler/allot/internal/kube/devices"
	"github.com/allot-scheduler/allot/internal/kube/watch"
	"github.com/allot-scheduler/allot/internal/resource"
)

const driver, gpu = "gpu.nvidia.com", "nvidia.com/gpu"

var (
	features = structured.Features{AdminAccess: true, PrioritizedList: true, PartitionableDevices: true, DeviceTaints: true, ConsumableCapacity: true}
	gpuClass = &resourceapi.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: driver}}
	programs = cel.NewCache(16, cel.Features{EnableConsumableCapacity: true})
)

type oneClass struct{}

func (oneClass) Get(string) (*resourceapi.DeviceClass, error) { return gpuClass, nil }
func (oneClass) List() ([]*resourceapi.DeviceClass, error) {
	return []*resourceapi.DeviceClass{gpuClass}, nil
}

// world is a random cluster twice over: as the ledger has it, and as the objects that Kubernetes' allocator reads.
type world struct {
	*testing.T
	dice    *rand.Rand
	devices *devices.Devices
	ledger  *ledger.Ledger
	slices  []*resourceapi.ResourceSlice
	claims  []*resourceapi.ResourceClaim // those that are allocated
	// round says that every share is a whole number of thousandths.
	round bool
}

func pick[T any](w *world, choices ...T) T { return choices[w.dice.IntN(len(choices))] }

func newWorld(t *testing.T, seed uint64) *world {
	t.Helper()
	w := &world{T: t, dice: rand.New(rand.NewPCG(seed, 0)), devices: devices.New(t.Context(), features), round: seed%3 != 0}
	w.ledger = ledger.New(enginetest.Load(t, "queues: []"), place.Anywhere{})
	w.devices.Observe(watch.Change{New: gpuClass})
	memories := pick(w, []string{"80Gi"}, []string{"80Gi"}, []string{"80Gi", "40Gi"})
	if !w.round {
		memories = []string{"81559Mi"}
	}
	tainted := w.dice.IntN(4) == 0
	for i := range 3 {
		w.addSlice("node-"+strconv.Itoa(i), pick(w, memories...), tainted)
	}
	w.settle()
	return w
}

func (w *world) addSlice(name, memory string, tainted bool) {
	slice := &resourceapi.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: resourceapi.ResourceSliceSpec{
		Driver: driver, NodeName: &name, Pool: resourceapi.ResourcePool{Name: name, ResourceSliceCount: 1},
	}}
	capacity := resourceapi.DeviceCapacity{Value: apiresource.MustParse(memory)}
	shared := w.dice.IntN(5) > 0
	ten, twenty, forty := apiresource.MustParse("10Gi"), apiresource.MustParse("20Gi"), apiresource.MustParse("40Gi")
	if shared {
		capacity.RequestPolicy = pick(w, nil, nil, nil,
			&resourceapi.CapacityRequestPolicy{Default: &twenty, ValidValues: []apiresource.Quantity{twenty, forty}},
			&resourceapi.CapacityRequestPolicy{Default: &ten, ValidRange: &resourceapi.CapacityRequestPolicyRange{Min: &ten, Step: &twenty, Max: &forty}})
	}
	model := pick(w, "a", "b")
	for i := range 1 + w.dice.Int64N(4) {
		device := resourceapi.Device{
			Name: fmt.Sprint("gpu-", i), AllowMultipleAllocations: &shared,
			Attributes: map[resourceapi.QualifiedName]resourceapi.DeviceAttribute{"model": {StringValue: &model}, "index": {IntValue: &i}},
			Capacity:   map[resourceapi.QualifiedName]resourceapi.DeviceCapacity{"memory": capacity},
		}
		if tainted && w.dice.IntN(4) == 0 {
			device.Taints = []resourceapi.DeviceTaint{{Key: "hot", Effect: resourceapi.DeviceTaintEffectNoSchedule}}
		}
		slice.Spec.Devices = append(slice.Spec.Devices, device)
	}
	w.slices = append(w.slices, slice)
	w.devices.Observe(watch.Change{New: slice})
}

func (w *world) settle() {
	outdated := w.devices.TakeOutdated(time.Unix(1, 0))
	for _, name := range outdated.Nodes {
		spec := &node.Spec{Name: name, Ref: &v1.Node{}}
		w.devices.SetNode(spec)
		w.ledger.SetNode(spec)
	}
	for _, pod := range outdated.Pods {
		w.setPod(pod)
	}
	if err := w.ledger.Audit(); err != nil || len(outdated.Lone) > 0 {
		w.Fatalf("the audit gives %v, with %d lone claims", err, len(outdated.Lone))
	}
}

func (w *world) setPod(pod *v1.Pod) *ledger.Pod {
	spec := &ledger.PodSpec{UID: pod.Name, Name: pod.Name, Node: pod.Spec.NodeName, Ref: pod}
	w.devices.SetPod(spec)
	return w.ledger.Record(w.ledger.Pod(spec.UID), spec, nil)
}

func (w *world) drawRequest(name string) resourceapi.DeviceSubRequest {
	r := resourceapi.DeviceSubRequest{Name: name, DeviceClassName: driver, AllocationMode: resourceapi.DeviceAllocationModeExactCount, Count: pick[int64](w, 1, 1, 1, 1, 2)}
	if memory := pick(w, "", "10Gi", "20Gi", "30Gi", "50Gi"); memory != "" {
		r.Capacity = &resourceapi.CapacityRequirements{Requests: map[resourceapi.QualifiedName]apiresource.Quantity{"memory": apiresource.MustParse(memory)}}
	}
	if test := pick(w, "", "", "", "model == 'a'", "model == 'b'", "index > 0"); test != "" {
		r.Selectors = []resourceapi.DeviceSelector{{CEL: &resourceapi.CELDeviceSelector{Expression: "device.attributes['" + driver + "']." + test}}}
	}
	if w.dice.IntN(3) == 0 {
		r.Tolerations = []resourceapi.DeviceToleration{{Key: "hot", Operator: resourceapi.DeviceTolerationOpExists}}
	}
	return r
}

func (w *world) drawClaim(name string) *resourceapi.ResourceClaim {
	r := w.drawRequest("gpu")
	request := resourceapi.DeviceRequest{Name: r.Name, Exactly: &resourceapi.ExactDeviceRequest{
		DeviceClassName: driver, AllocationMode: r.AllocationMode, Count: r.Count, Capacity: r.Capacity, Selectors: r.Selectors, Tolerations: r.Tolerations,
	}}
	if w.dice.IntN(8) == 0 {
		request = resourceapi.DeviceRequest{Name: "gpu", FirstAvailable: []resourceapi.DeviceSubRequest{r, w.drawRequest("else")}}
	}
	claim := &resourceapi.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}}
	claim.Spec.Devices.Requests = []resourceapi.DeviceRequest{request}
	return claim
}

// allocate asks Kubernetes, with all slices and all claims. It returns nil if the node will not do.
func (w *world) allocate(claim *resourceapi.ResourceClaim, on string) *resourceapi.AllocationResult {
	state := structured.AllocatedState{AllocatedDevices: sets.Set[structured.DeviceID]{}, AggregatedCapacity: structured.NewConsumedCapacityCollection()}
	for _, other := range w.claims {
		for _, r := range other.Status.Allocation.Devices.Results {
			if id := structured.MakeDeviceID(r.Driver, r.Pool, r.Device); r.ShareID == nil {
				state.AllocatedDevices.Insert(id)
			} else {
				state.AggregatedCapacity.Insert(structured.NewDeviceConsumedCapacity(id, r.ConsumedCapacity))
			}
		}
	}
	allocator, err := structured.NewAllocator(w.Context(), features, state, oneClass{}, w.slices, programs)
	if err != nil {
		w.Fatal(err)
	}
	results, err := allocator.Allocate(w.Context(), &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: on}}, []*resourceapi.ResourceClaim{claim})
	if err != nil {
		w.Fatal(err)
	}
	if len(results) == 0 {
		return nil
	}
	return &results[0]
}

// submit compares the two answers for a new pod on every node, and binds it to the last that both take. It reports whether the claim was common.
func (w *world) submit(name string) bool {
	claim := w.drawClaim(name)
	pod := &v1.Pod{ObjectMeta: claim.ObjectMeta, Spec: v1.PodSpec{ResourceClaims: []v1.PodResourceClaim{{ResourceClaimName: &name}}}}
	w.devices.Observe(watch.Change{New: claim})
	record := w.setPod(pod)
	w.settle()
	need, waiting := w.devices.NeedOf(name), record.Spec()
	var chosen *node.Node
	allocated := claim.DeepCopy()
	for n := range w.ledger.Nodes().All() {
		fits := w.devices.Refusal(need.Nodes, n.Spec) == "" && n.Free().Fits(record.Size().Request)
		allocation := w.allocate(claim, n.Name)
		if need.Common && fits && allocation == nil || w.round && !fits && allocation != nil {
			w.Fatalf("on %s with %v the ledger says %v of %v, and the allocator otherwise: %v", n.Name, n.Loads(), fits, waiting.Request, &claim.Spec)
		}
		if fits && allocation != nil {
			chosen = n
			allocated.Status.Allocation = allocation
		}
	}
	if chosen == nil {
		w.remove(claim)
		return need.Common
	}
	w.ledger.Bind(record, chosen)
	planned := record.Devices()
	written, err := w.devices.Start(name, chosen.Name, planned)
	if err != nil || need.Common != (written != nil) {
		w.Fatalf("the start on %v gives %v, %v", planned, written, err)
	}
	if need.Common {
		allocated = written
	}
	w.claims = append(w.claims, allocated)
	w.devices.Observe(watch.Change{Old: claim, New: allocated})
	w.devices.Conclude(name, true)
	w.settle()
	w.checkCharge(waiting, record)
	if need.Common && !slices.Equal(planned, record.Devices()) {
		w.Fatalf("the ledger chose %v, and the claim has %v", planned, record.Devices())
	}
	return need.Common
}

func (w *world) checkCharge(waiting *ledger.PodSpec, record *ledger.Pod) {
	amount := func(list resource.List) int64 {
		value, _ := list.Get(gpu)
		return value
	}
	least, charged := amount(waiting.Request), amount(record.Spec().Request)
	if most := max(least, amount(waiting.Worst)); charged < least || charged > most {
		w.Fatalf("the pod was to cost from %d to %d, and is charged %d", least, most, charged)
	}
}

func (w *world) remove(claim *resourceapi.ResourceClaim) {
	w.claims = slices.DeleteFunc(w.claims, func(other *resourceapi.ResourceClaim) bool { return other == claim })
	w.ledger.Remove(w.ledger.Pod(claim.Name))
	w.devices.RemovePod(claim.Name)
	w.devices.Observe(watch.Change{Old: claim})
	w.settle()
}

// For a common claim the ledger takes no node that the allocator refuses. While shares are whole
// thousandths it hides no node from any claim. And every charge is within what was admitted.
func TestTheLedgerAgreesWithTheAllocator(t *testing.T) {
	counts := map[bool]int{}
	for seed := range uint64(150) {
		w := newWorld(t, seed)
		for i := range 30 {
			counts[w.submit(fmt.Sprint("seed-", seed, "-", i))]++
			if len(w.claims) > 0 && w.dice.IntN(3) == 0 {
				w.remove(pick(w, w.claims...))
			}
		}
	}
	if counts[true] < 1000 || counts[false] < 1000 {
		t.Errorf("%d claims were common and %d were not, which is too few of one kind", counts[true], counts[false])
	}
}
