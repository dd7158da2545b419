package translate

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// The annotations that allot reads from namespaces.
const (
	quotaKey       = yunikorn + "namespace.quota"
	guaranteedKey  = yunikorn + "namespace.guaranteed"
	maxAppsKey     = yunikorn + "namespace.maxApps"
	oldMaxPrefix   = yunikorn + "namespace.max."
	parentQueueKey = yunikorn + "parentqueue"
)

// Namespace reads a namespace's annotations. One that cannot be read has no
// effect, and is named in the error. So is a max that stops the queue, though it holds.
func Namespace(object *v1.Namespace) (*queue.Namespace, error) {
	annotations := object.Annotations
	ns := &queue.Namespace{Name: object.Name, ParentQueue: strings.TrimSpace(annotations[parentQueueKey])}
	var problems []error
	note := func(key string, err error) {
		if err != nil {
			problems = append(problems, fmt.Errorf("annotation %s has no effect: %w", key, err))
		}
	}
	var err error
	ns.Guaranteed, err = capacityFromJSON(annotations[guaranteedKey])
	note(guaranteedKey, err)
	if onlyZeros(ns.Guaranteed) {
		ns.Guaranteed = queue.Capacity{}
	}
	if text := annotations[quotaKey]; text != "" {
		ns.Max, err = capacityFromJSON(text)
		note(quotaKey, err)
	} else {
		old := map[string]string{"cpu": annotations[oldMaxPrefix+"cpu"], "memory": annotations[oldMaxPrefix+"memory"]}
		maps.DeleteFunc(old, func(_, text string) bool { return text == "" })
		ns.Max, err = capacity(old)
		note(oldMaxPrefix+"*", err)
	}
	for _, name := range []string{resource.PodsName, resource.VCoreName, resource.MemoryName} {
		if most, listed := ns.Max.ByName[name]; listed && most.Amount == 0 {
			problems = append(problems, fmt.Errorf("a max of 0 %s stops the namespace's queue; leave it out of the annotation for no limit", name))
		}
	}
	if text := strings.TrimSpace(annotations[maxAppsKey]); text != "" {
		if most, err := strconv.ParseInt(text, 10, 64); err == nil && most >= 0 {
			ns.MaxApplications = most
		} else {
			note(maxAppsKey, fmt.Errorf("%.40q is not a whole number above 0", text))
		}
	}
	return ns, errors.Join(problems...)
}

func capacityFromJSON(text string) (queue.Capacity, error) {
	if strings.TrimSpace(text) == "" {
		return queue.Capacity{}, nil
	}
	var quantities map[string]string
	if err := json.Unmarshal([]byte(text), &quantities); err != nil {
		return queue.Capacity{}, fmt.Errorf(`it is not a JSON map of strings like {"cpu":"4"}: %w`, err)
	}
	return capacity(quantities)
}

func capacity(quantities map[string]string) (queue.Capacity, error) {
	if len(quantities) > maxResources {
		return queue.Capacity{}, fmt.Errorf("it names more than %d resources", maxResources)
	}
	shares := map[string]queue.Share{}
	for _, name := range slices.Sorted(maps.Keys(quantities)) {
		quantity, err := readQuantity(name, quantities[name])
		if err != nil {
			return queue.Capacity{}, err
		}
		amount := amountOf(kubernetesName(name), &quantity)
		// Where a resource has two spellings, Kubernetes' own counts.
		if _, twice := shares[amount.Name]; !twice || kubernetesName(name) == v1.ResourceName(name) {
			shares[amount.Name] = queue.Share{Amount: amount.Value}
		}
	}
	if len(shares) == 0 {
		return queue.Capacity{}, nil
	}
	return queue.Capacity{ByName: shares}, nil
}

func onlyZeros(c queue.Capacity) bool {
	for _, share := range c.ByName {
		if share.Amount > 0 {
			return false
		}
	}
	return true
}
