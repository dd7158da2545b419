package yarn

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// preempting is like lines, with P. for the prefix of preemption's keys.
func preempting(settings string) []byte {
	return lines(strings.ReplaceAll(settings, "P.", preemptionPrefix))
}

func TestPreemptionSwitches(t *testing.T) {
	for settings, want := range map[string]queue.Preemption{
		"":                             {},
		monitorPrefix + "enable=true":  {},
		monitorPrefix + "enable=false": {Disabled: true},
		"P.observe_only=true; P.preemption-to-balance-queue-after-satisfied.enabled=true": {ObserveOnly: true, Balancing: true},
		"P.max_ignored_over_capacity=0.07":                                                {DeadZonePercent: 7},
		"P.max_ignored_over_capacity=3":                                                   {DeadZonePercent: 100},
		"P.total_preemption_per_round=0.25; P.monitoring_interval=1500":                   {RoundPercent: 25, Round: 1500 * time.Millisecond},
		"P.total_preemption_per_round=0":                                                  {RoundPercent: least},
		"P.monitoring_interval=1500":                                                      {},
	} {
		loaded, err := config.Load(convert(t, preempting("root.queues=a;"+settings)).YAML)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, loaded.Config.Preemption); diff != "" {
			t.Errorf("%s\n%s", settings, diff)
		}
	}
}

func TestPreemptionWithinLeaves(t *testing.T) {
	const queues = `root.queues=plain,safe,calm,made; root.safe.queues=a,b; root.calm.queues=a,b;
		root.safe.disable_preemption=true; root.safe.b.disable_preemption=false;
		root.calm.intra-queue-preemption.disable_preemption=true; root.calm.a.disable_preemption=false;
		root.calm.b.intra-queue-preemption.disable_preemption=false;
		root.made.auto-create-child-queue.enabled=true; P.max_wait_before_kill=20000;`
	for settings, on := range map[string]queue.Intraqueue{
		"":                                      queue.NoIntraqueue,
		"P.intra-queue-preemption.enabled=true": queue.ByUserLimit,
		"P.intra-queue-preemption.enabled=true; P.intra-queue-preemption.preemption-order-policy=priority_first": queue.ByPriority,
	} {
		c := convert(t, preempting(queues+settings))
		for path, want := range map[string]queue.Intraqueue{"plain": on, "safe.a": "", "safe.b": on, "calm.a": "", "calm.b": on} {
			if got := c.Lookup("root." + path).Spec.Settings; got.Intraqueue != want || got.PreemptionDelay != 20*time.Second {
				t.Errorf("%s: %s has %q after %v, want %q after 20s", settings, path, got.Intraqueue, got.PreemptionDelay, want)
			}
		}
		if got := c.Lookup("root.made").Spec.Template.Settings; got.Intraqueue != on || got.PreemptionDelay != 20*time.Second {
			t.Errorf("%s: the template has %q after %v", settings, got.Intraqueue, got.PreemptionDelay)
		}
	}
}

func TestNotesOnPreemption(t *testing.T) {
	for setting, want := range map[string]string{
		"":                                 "preemption is on, where YARN's is off",
		"P.natural_termination_factor=0.5": "evicts all that a placement needs",
		"P.monitoring_interval=1000":       "only with total_preemption_per_round",
		"P.conservative-drf=true":          "a placement that it has found",
		"P.intra-queue-preemption.minimum-threshold=0.5":                       "no threshold or budget",
		"P.preemption-to-balance-queue-after-satisfied.max-wait-before-kill=1": "one preemption.delay",
		"root.a.intra-queue-preemption.disable_preemption=true":                "only with intra-queue-preemption.enabled",
		monitorPrefix + "policies=org.example.Mine":                            "one policy",
	} {
		t.Run(setting, func(t *testing.T) { convert(t, preempting("root.queues=a;"+setting)).notes(t, want) })
	}
}
