package watch

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protowire"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"
)

// hugeExponent in a quantity keeps Kubernetes' own parser busy for minutes.
var hugeExponent = regexp.MustCompile(`[eE][-+]?[0-9]{3}`)

// FuzzSplitAgreesWithUnmarshal gives one decoder two pods, so that the second may
// share parts of the first. Any bytes must be decoded or refused without a panic.
// A pod as an API server would encode it must come out as Unmarshal and trimmed give it.
func FuzzSplitAgreesWithUnmarshal(f *testing.F) {
	first := marshal(f, leanPod("first", true))
	f.Add(first, marshal(f, leanPod("second", true)))
	f.Add(first, marshal(f, leanPod("first", false)))
	f.Add(first[:len(first)/2], []byte{})
	for seed := range int64(8) {
		// Seed 0 sets every field, so also those that an upgrade of Kubernetes adds.
		var pod v1.Pod
		randfill.NewWithSeed(seed).NilChance(float64(seed)/8).NumElements(1, 1).Fill(&pod)
		wire := marshal(f, &pod)
		pod.Name = "twin"
		pod.Status.Conditions = []v1.PodCondition{{Type: v1.PodReady, Status: v1.ConditionFalse}}
		f.Add(wire, marshal(f, &pod))
	}

	f.Fuzz(func(t *testing.T, a, b []byte) {
		var decoder podDecoder
		var got, want []*v1.Pod
		for _, data := range [][]byte{a, b} {
			if hugeExponent.Match(data) {
				continue
			}
			_ = decoder.decodePod(data, &v1.Pod{})
			var pod v1.Pod
			if pod.Unmarshal(data) != nil {
				continue
			}
			wire := encodeAsNewerServer(t, &pod)
			var usual, ours v1.Pod
			usualErr := usual.Unmarshal(wire)
			ourErr := decoder.decodePod(wire, &ours)
			if usualErr != nil {
				continue
			}
			if ourErr != nil {
				t.Fatalf("the split refuses a pod that Unmarshal takes: %v", ourErr)
			}
			clear(wire) // A watch reuses its buffer.
			got = append(got, &ours)
			want = append(want, trimmed(&usual))
		}
		// Only now, since decoding the second pod must not have changed the first.
		for i := range got {
			if !bytes.Equal(marshal(t, got[i]), marshal(t, want[i])) {
				t.Errorf("pod %d (-want +got):\n%s", i, cmp.Diff(want[i], got[i]))
			}
		}
	})
}

func marshal(t testing.TB, message interface{ Marshal() ([]byte, error) }) []byte {
	t.Helper()
	wire, err := message.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return wire
}

// encodeAsNewerServer adds fields that this version of Kubernetes does not know.
func encodeAsNewerServer(t testing.TB, pod *v1.Pod) []byte {
	unknown := protowire.AppendString(protowire.AppendTag(nil, 900, protowire.BytesType), "new")
	unknown = protowire.AppendVarint(protowire.AppendTag(unknown, 901, protowire.VarintType), 300)
	var wire []byte
	for i, part := range [][]byte{marshal(t, &pod.ObjectMeta), marshal(t, &pod.Spec), marshal(t, &pod.Status)} {
		wire = protowire.AppendTag(wire, protowire.Number(i+1), protowire.BytesType)
		wire = protowire.AppendBytes(wire, append(part, unknown...))
	}
	return append(wire, unknown...)
}

// trimmed does to a decoded pod what the plans do on the wire.
func trimmed(pod *v1.Pod) *v1.Pod {
	pod.GenerateName = ""
	pod.ManagedFields = nil
	pod.Finalizers = nil
	maps.DeleteFunc(pod.Annotations, func(key, _ string) bool {
		return !strings.HasPrefix(key, "allot.dev/") && !strings.Contains(key, "yunikorn.apache.org/") && key != metav1.InitialEventsAnnotationKey
	})
	trimSpec(&pod.Spec)
	trimStatus(&pod.Status)
	return pod
}

func trimSpec(spec *v1.PodSpec) {
	spec.Hostname = ""
	spec.Subdomain = ""
	spec.EphemeralContainers = nil
	spec.ImagePullSecrets = nil
	spec.HostAliases = nil
	spec.DNSConfig = nil
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v v1.Volume) bool {
		return v.Projected != nil || v.ConfigMap != nil || v.Secret != nil || v.DownwardAPI != nil
	})
	for _, containers := range [][]v1.Container{spec.Containers, spec.InitContainers} {
		for i := range containers {
			c := &containers[i]
			c.Command = nil
			c.Args = nil
			c.WorkingDir = ""
			c.Env = nil
			c.EnvFrom = nil
			c.LivenessProbe = nil
			c.ReadinessProbe = nil
			c.StartupProbe = nil
			c.Lifecycle = nil
			c.VolumeMounts = slices.DeleteFunc(c.VolumeMounts, func(m v1.VolumeMount) bool { return len(m.BindMountOptions) == 0 })
		}
	}
}

func trimStatus(status *v1.PodStatus) {
	status.Message = ""
	status.HostIP = ""
	status.HostIPs = nil
	status.PodIP = ""
	status.PodIPs = nil
	status.EphemeralContainerStatuses = nil
	status.Conditions = slices.DeleteFunc(status.Conditions, func(c v1.PodCondition) bool {
		ready := c.Type == v1.PodReady && c.Status == v1.ConditionTrue
		return !ready && c.Type != v1.PodScheduled && c.Type != v1.PodResizePending
	})
	for _, containers := range [][]v1.ContainerStatus{status.ContainerStatuses, status.InitContainerStatuses} {
		for i := range containers {
			c := &containers[i]
			c.State = v1.ContainerState{}
			c.LastTerminationState = v1.ContainerState{}
			c.Ready = false
			c.RestartCount = 0
			c.Image = ""
			c.ImageID = ""
			c.ContainerID = ""
			c.Started = nil
			c.VolumeMounts = nil
			c.User = nil
		}
	}
}
