package workload

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// sparkKind is what a Spark application is called, whether or not Spark's operator has submitted it.
const sparkKind = "SparkApplication"

// trainJobKind makes a JobSet of its own name.
const trainJobKind = "TrainJob"

// Name is what its owner calls a workload, or a part of one.
type Name struct{ Kind, Name string }

// Is reports whether this is the workload with a name, and a kind in any case. Either may be empty, and then stands for all.
func (n Name) Is(kind, name string) bool {
	return (name == "" || n.Name == name) && (kind == "" || strings.EqualFold(n.Kind, kind))
}

// NamesOf returns the workloads that a pod belongs to, the top one first, as far as the pod and its application's ID tell.
func NamesOf(pod *v1.Pod, application string) []Name {
	var names []Name
	add := func(kind, name string) {
		if name != "" && !slices.Contains(names, Name{kind, name}) {
			names = append(names, Name{kind, name})
		}
	}
	add(sparkKind, cmp.Or(pod.Labels["sparkoperator.k8s.io/app-name"], pod.Labels["spark-app-name"]))
	add(trainJobKind, nameIn(application, trainJobKind))
	if labelled := labelledKey(pod); labelled.kind != nil {
		add(labelled.kind.Name, labelled.name)
	}
	for _, kind := range Kinds {
		add(kind.Name, nameIn(application, kind.Name))
	}
	if controller := metav1.GetControllerOfNoCopy(pod); controller != nil {
		add(controller.Kind, controller.Name)
	}
	return names
}

// nameIn undoes ID for a kind. It returns nothing for any other ID.
func nameIn(id, kind string) string {
	uid := len(id) - uidLength
	if uid <= len(kind)+len("--") || id[len(kind)] != '-' || id[uid-1] != '-' || !strings.EqualFold(id[:len(kind)], kind) {
		return ""
	}
	if _, err := hex.DecodeString(id[uid:]); err != nil {
		return ""
	}
	return id[len(kind)+1 : uid-1]
}
