package mockcluster

import (
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/core/validation"
)

// bind serves pods/binding. Like the real server it does not ask whether the node exists or has room.
func (w write) bind(binding *v1.Binding) error {
	if err := w.checkKey(binding); err != nil {
		return err
	}
	target := binding.Target
	node := w.nodes.table.records[key{name: target.Name}]
	// The check of a name is slow, and needless for that of a known node.
	if node == nil || target.Kind != "" && target.Kind != "Node" {
		internal := core.Binding{Target: core.ObjectReference{Kind: target.Kind, Name: target.Name}}
		if problems := validation.ValidatePodBinding(&internal); len(problems) > 0 {
			return failure(http.StatusInternalServerError, "", problems.ToAggregate().Error())
		}
	}
	if err := w.enforcePolicies(admissionv1.Create, binding, nil); err != nil {
		return err
	}
	pod, err := w.kind.find(w.key)
	if err != nil {
		return err
	}
	if err := w.checkPreconditions(pod, binding.UID, binding.ResourceVersion); err != nil {
		return err
	}
	if err := checkBindable(pod); err != nil {
		return apierrors.NewConflict(schema.GroupResource{Resource: "pods/binding"}, pod.name, err)
	}
	if w.dryRun {
		return nil
	}

	var metadataSpace, extraSpace [256]byte
	metadata := appendEntries(metadataSpace[:0], metadataNotes, binding.Annotations)
	metadata = appendEntries(metadata, metadataLabels, binding.Labels)
	if node != nil && node.topology != nil && target.Kind == "Node" {
		metadata = append(metadata, node.topology.encoded...)
	}
	extra := appendField(extraSpace[:0], objectMetadata, metadata)
	extra = appendField(appendHeader(extra, podSpec, fieldSize(len(target.Name))), specNodeName, target.Name)
	bound := w.withStatus(pod, extra, func(status *v1.PodStatus) {
		status.NominatedNodeName = ""
		podutil.UpdatePodCondition(status, &v1.PodCondition{Type: v1.PodScheduled, Status: v1.ConditionTrue})
	})
	bound.node = target.Name
	w.commit(w.kind.table, pod, bound)
	return nil
}

func checkBindable(pod *record) error {
	switch {
	case pod.terminating:
		return fmt.Errorf("pod %s is being deleted, cannot be assigned to a host", pod.name)
	case pod.node != "":
		return fmt.Errorf("pod %s is already assigned to node %q", pod.name, pod.node)
	case pod.gated:
		return fmt.Errorf("pod %s has non-empty .spec.schedulingGates", pod.name)
	}
	return nil
}

// topology is the labels that admission copies from a node to its pods.
type topology struct {
	labels  map[string]string
	encoded []byte // as fields of a pod's metadata
}

func topologyOfNode(node *v1.Node) *topology {
	labels := map[string]string{}
	for _, name := range []string{v1.LabelTopologyZone, v1.LabelTopologyRegion} {
		if value, ok := node.Labels[name]; ok {
			labels[name] = value
		}
	}
	if len(labels) == 0 {
		return nil
	}
	return &topology{labels, appendEntries(nil, metadataLabels, labels)}
}

func (c *Cluster) topologyOf(node string) map[string]string {
	if found := c.nodes.table.records[key{name: node}]; found != nil && found.topology != nil {
		return found.topology.labels
	}
	return nil
}
