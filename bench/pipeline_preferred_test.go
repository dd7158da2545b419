package bench

import (
	"fmt"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

// BenchmarkPreferred is BenchmarkConstrained for what pods only prefer, with four pods for each node. They
// are in applications of 20, or in five large ones. The cost of a pod should be the same at both sizes.
func BenchmarkPreferred(b *testing.B) {
	const zone, host = v1.LabelTopologyZone, v1.LabelHostname
	for _, c := range []constrained{
		{name: "none", pod: softSpread()},
		{name: "spread-zones", pod: softSpread(zone), holds: spreadEvenly},
		{name: "spread-hosts", pod: softSpread(host), holds: apart},
		{name: "spread-both", pod: softSpread(zone, host), holds: apart},
		{name: "affinity-zone", pod: preferNear(zone), holds: inOneZone},
		{name: "affinity-host", pod: preferNear(host), holds: shareHosts},
		{name: "anti-affinity-host", pod: preferApart, holds: apart},
	} {
		for _, nodes := range []int{drainNodes / 10, drainNodes} {
			pods := 4 * nodes
			for _, applications := range []int{pods / 20, 5} {
				c.applications = applications
				b.Run(fmt.Sprintf("%s/nodes=%d/applications=%d", c.name, nodes, applications), func(b *testing.B) {
					timePipeline(b, flood{pods: pods, nodes: nodes, check: c.check}, func(p *pipeline) { c.flood(p, pods) })
				})
			}
		}
	}
}

type podEdit = func(int, *v1.Pod) []mockcluster.Object

func softSpread(labels ...string) podEdit {
	return func(_ int, pod *v1.Pod) []mockcluster.Object {
		for _, label := range labels {
			pod.Spec.TopologySpreadConstraints = append(pod.Spec.TopologySpreadConstraints,
				v1.TopologySpreadConstraint{MaxSkew: 1, TopologyKey: label, WhenUnsatisfiable: v1.ScheduleAnyway, LabelSelector: ownApplication(pod)})
		}
		return nil
	}
}

func preferredTerms(label string, pod *v1.Pod) []v1.WeightedPodAffinityTerm {
	return []v1.WeightedPodAffinityTerm{{Weight: 100, PodAffinityTerm: v1.PodAffinityTerm{TopologyKey: label, LabelSelector: ownApplication(pod)}}}
}

func preferNear(label string) podEdit {
	return func(_ int, pod *v1.Pod) []mockcluster.Object {
		pod.Spec.Affinity = &v1.Affinity{PodAffinity: &v1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: preferredTerms(label, pod)}}
		return nil
	}
}

func preferApart(_ int, pod *v1.Pod) []mockcluster.Object {
	pod.Spec.Affinity = &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: preferredTerms(v1.LabelHostname, pod)}}
	return nil
}

func inOneZone(_ []*v1.Pod, nodes []*v1.Node) bool {
	return len(countBy(v1.LabelTopologyZone, nodes)) == 1
}

// shareHosts allows for the hosts that other applications fill meanwhile.
func shareHosts(pods []*v1.Pod, nodes []*v1.Node) bool {
	return len(countBy(v1.LabelHostname, nodes)) <= len(pods)/2
}
