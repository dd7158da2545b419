package yarn

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

func TestCapacities(t *testing.T) {
	for _, c := range []struct {
		name, settings string
		// want has "guarantee max" in GiB/vcores, by path@pool, or "closed" if no pod may start there.
		want map[string]string
	}{
		{
			"percentages", `root.queues=a,p; root.a.capacity=60; root.a.maximum-capacity=-1; root.p.capacity=40.0; root.p.maximum-capacity=50;
			root.p.queues= b , c,; root.p.b.capacity=25; root.p.b.maximum-capacity=50; root.p.c.capacity=75`,
			map[string]string{"a": "60/60 100/100", "p.b": "10/10 25/25", "p.c": "30/30 50/50"},
		},
		{
			"all forms", `root.queues=a,b,c,d; root.a.capacity=[memory=20480, vcores=20]; root.a.maximum-capacity=[memory=30Gi,vcores=0];
			root.b.capacity=25; root.c.capacity=1w; root.d.capacity=[memory=50%,vcores=2w]`,
			map[string]string{"a": "20/20 30/100", "b": "20/20 100/100", "c": "20/20 100/100", "d": "40/40 100/100"},
		},
		{"a decimal unit is cut to whole Mi", "root.queues=a; root.a.capacity=[memory=1G]", map[string]string{"a": "0.930664/0 100/100"}},
		{
			"a max above an ancestor's is lowered", `root.queues=p; root.p.maximum-capacity=[memory=10Gi]; root.p.queues=q; root.p.q.queues=a;
			root.p.q.a.maximum-capacity=[memory=20Gi]; root.p.q.a.capacity=[memory=15Gi]`,
			map[string]string{"p.q.a": "10/0 10/100"},
		},
		{"a max of 0", "root.queues=a; root.a.maximum-capacity=0", map[string]string{"a": "closed"}},
		{
			"a max is about one label", `root.queues=a,b; root.a.maximum-capacity=30; root.a.accessible-node-labels.gpu.capacity=75;
			root.b.maximum-capacity=[memory=1Gi]; root.b.accessible-node-labels.gpu.maximum-capacity=50`,
			map[string]string{"a": "0/0 30/30", "a@gpu": "75/75 100/100", "b": "0/0 1/100", "b@gpu": "0/0 50/50"},
		},
		{
			"labels are inherited and narrowed", `root.queues=p,all,none; root.none.accessible-node-labels= ;
			root.p.accessible-node-labels=gpu; root.p.accessible-node-labels.gpu.capacity=100; root.p.queues=heir,barred,greedy;
			root.p.barred.accessible-node-labels= ; root.p.barred.accessible-node-labels.gpu.capacity=50; root.p.greedy.accessible-node-labels=gpu,ssd`,
			map[string]string{
				"all@gpu": "0/0 100/100", "all@ssd": "0/0 100/100", "none@gpu": "closed", "p.heir@gpu": "0/0 100/100", "p.heir@ssd": "closed",
				"p.barred@gpu": "closed", "p.barred": "0/0 100/100", "p.greedy@ssd": "closed",
			},
		},
		{
			"a label named default", "root.queues=a; root.a.accessible-node-labels.default.capacity=10",
			map[string]string{"a": "0/0 100/100", "a@label:default": "10/10 100/100"},
		},
		{
			"a template of version 1", `root.queues=p; root.p.capacity=50; root.p.auto-create-child-queue.enabled=true; queue-mappings=u:%user:p.%user;
			root.p.leaf-queue-template.capacity=20; root.p.leaf-queue-template.maximum-capacity=40;
			root.p.leaf-queue-template.accessible-node-labels.gpu.maximum-capacity=10`,
			map[string]string{"p.ann": "10/10 40/40", "p.ann@gpu": "0/0 10/10"},
		},
		{
			"templates of version 2", `root.queues=p; root.p.capacity=1w; root.p.queues=a; root.p.a.capacity=3w; queue-mappings=u:%user:root.p.%user;
			root.p.auto-queue-creation-v2.enabled=true; root.*.auto-queue-creation-v2.template.maximum-capacity=10;
			root.*.auto-queue-creation-v2.leaf-template.maximum-capacity=60`,
			map[string]string{"p.ann": "25/25 60/60", "p.a": "75/75 100/100"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			tree := convert(t, lines(c.settings))
			tree.place("ann", "")
			for at, want := range c.want {
				path, pool, _ := strings.Cut(at, "@")
				if got := capacityIn(tree.Tree, tree.Lookup("root."+path), max(0, slices.Index(tree.Pools, pool))); got != want {
					t.Errorf("%s has %s, want %s\n%s", at, got, want, tree.YAML)
				}
			}
		})
	}
}

func capacityIn(tree *queue.Tree, q *queue.Queue, pool int) string {
	var smallest resource.Vector
	smallest.Set(resource.Pods, 1)
	if tree.Seat(q, "ann", nil).Admit(&queue.Ask{Request: smallest}, nil, nil).Pools&(1<<pool) == 0 {
		return "closed"
	}
	slashed := func(v resource.Vector) string {
		return fmt.Sprintf("%.6g/%.6g", float64(v.At(resource.Memory))/(1<<30), float64(v.At(resource.VCore))/1000)
	}
	return slashed(q.InPool[pool].Guarantee) + " " + slashed(q.InPool[pool].Max)
}

func TestControls(t *testing.T) {
	const tree = `root.queues=p; root.p.queues=a; root.p.auto-queue-creation-v2.enabled=true; queue-mappings=u:%user:root.p.%user;`
	type settings = queue.Settings
	for _, c := range []struct {
		name, settings string
		listed, made   settings // of root.p.a, and of a leaf that a rule creates beside it
	}{
		{name: "YARN's defaults are not carried over"},
		{name: "a parent's user limits are not inherited", settings: "root.p.user-limit-factor=2; root.p.minimum-user-limit-percent=5"},
		{
			"global defaults", "user-limit-factor=2; minimum-user-limit-percent=20; maximum-am-resource-percent=0.07; root.p.a.minimum-user-limit-percent=30",
			settings{UserLimitFactor: 2, MinUserPercent: 30, MaxDriverPercent: 7}, settings{MinUserPercent: 20, MaxDriverPercent: 7},
		},
		{"a factor of -1 is off", "user-limit-factor=2; root.p.a.user-limit-factor=-1", settings{}, settings{}},
		{"a share of 0 is not off", "root.p.a.maximum-am-resource-percent=0", settings{MaxDriverPercent: least}, settings{}},
		{
			"weights and lifetimes are inherited", "root.user-settings.j.doe.weight=2; root.p.a.user-settings.j.doe.weight=3; root.p.maximum-application-lifetime=90",
			settings{UserWeights: map[string]float64{"j.doe": 3}, MaxLifetime: 90 * time.Second},
			settings{UserWeights: map[string]float64{"j.doe": 2}, MaxLifetime: 90 * time.Second},
		},
		{
			"a lifetime of 0 is unlimited", "root.maximum-application-lifetime=60; root.p.maximum-application-lifetime=-1; root.p.a.maximum-application-lifetime=0",
			settings{}, settings{MaxLifetime: time.Minute},
		},
		{
			"fair ignores priority", `root.p.a.ordering-policy=fair; root.p.a.ordering-policy.fair.enable-size-based-weight=true;
			root.p.auto-queue-creation-v2.template.ordering-policy=fair`,
			settings{ApplicationOrder: "fair-by-size", IgnorePriority: true}, settings{ApplicationOrder: "fair", IgnorePriority: true},
		},
		{
			"only a queue's own priority counts", "root.ordering-policy=priority-utilization; root.p.a.priority=4",
			settings{PriorityFence: true, PriorityOffset: 4}, settings{PriorityFence: true},
		},
		{"stopped", "root.p.a.state=Stopped", settings{Stopped: true}, settings{}},
		{"no applications", "root.p.a.max-parallel-apps=0", settings{Stopped: true}, settings{}},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := convert(t, lines(tree+c.settings))
			for path, want := range map[string]settings{"root.p.a": c.listed, result.place("ann", ""): c.made} {
				got := *result.Lookup(path).Settings()
				got.QueueOrder = ""
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("%s: %s", path, diff)
				}
			}
		})
	}
}

func TestLimitsAndOrder(t *testing.T) {
	c := convert(t, lines(`root.queues=p,b; root.p.queues=a,c; root.max-parallel-apps=50; root.p.max-parallel-apps=80; root.p.a.maximum-applications=7;
		user.max-parallel-apps=5; user.j.doe.max-parallel-apps=90; root.p.ordering-policy=priority-utilization;
		root.p.maximum-allocation=memory-mb=8192,vcores=4; root.b.maximum-allocation-mb=2048;
		root.p.disable_preemption=true; root.p.c.disable_preemption=false`))
	for path, want := range map[string]string{
		"root":     "50  utilization ",
		"root.p":   "50 memory=8Gi,vcore=4 priority-utilization disabled",
		"root.p.a": "7  priority-utilization disabled",
		"root.p.c": "50  priority-utilization default",
		"root.b":   "50 memory=2Gi utilization ",
	} {
		s := c.Lookup(path).Spec
		if got := fmt.Sprintf("%d %s %s %s", s.MaxApplications, s.MaxPod, s.Settings.QueueOrder, s.Properties["preemption.policy"]); got != want {
			t.Errorf("%s has %q, want %q", path, got, want)
		}
	}
	want := []queue.Limit{{Users: []string{"j.doe"}, MaxApplications: 50}, {Users: []string{"*"}, MaxApplications: 5}}
	if diff := cmp.Diff(want, c.Root.Spec.Limits); diff != "" {
		t.Error(diff)
	}
}
