package demo

import (
	"errors"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

// One gang runs for hours. It loses a member in each cycle, whose replacement comes a moment later.
var longGang = jobKind{name: "pretrain", size: size(2, 8, 0), pods: 3, runTime: 3 * time.Hour, gang: true}

const memberFails, memberComes = 8, 12 // seconds into the cycle

// tendGang does what the long gang's controller would, and has one of its members fail.
func (d *Demo) tendGang(t *team, second int) error {
	members := slices.DeleteFunc(mockcluster.List[v1.Pod](d.cluster, t.name), func(pod *v1.Pod) bool { return pod.Annotations[appIDKey] != longGang.name })
	var errs []error
	switch inCycle := second % cycleSeconds; {
	case inCycle == memberFails && len(members) > 0 && members[0].Status.Phase == v1.PodRunning:
		errs = append(errs, d.cluster.SetPhase(t.name, members[0].Name, v1.PodFailed))
	case inCycle == memberComes || second == 0:
		missing := longGang.pods - len(members)
		for _, pod := range members {
			if pod.Status.Phase == v1.PodFailed {
				missing++
				errs = append(errs, mockcluster.Delete[v1.Pod](d.cluster, t.name, pod.Name))
			}
		}
		for i := range missing {
			errs = append(errs, d.cluster.Add(t.pod(longGang, longGang.name, fmt.Sprint(second, "-", i), longGang.runTime)))
		}
	}
	return errors.Join(slices.DeleteFunc(errs, apierrors.IsNotFound)...) // A member may have been evicted since the list.
}
