package scheduler_test

import (
	"errors"
	"flag"
	"os"
	"sync/atomic"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/yaml"

	"github.com/allot-scheduler/allot/internal/control"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/store"
	"github.com/allot-scheduler/allot/internal/usage"
)

var saveOrders = flag.Bool("save-orders", false, "write the saved copy of a new version of the orders' format")

type operator struct{}

func (operator) Name() string            { return "otto" }
func (operator) Groups() []string        { return nil }
func (operator) Sees(string) bool        { return true }
func (operator) Administers(string) bool { return true }

// The second leader finds the saved copy of what the first has stored.
func TestOrdersOutliveACrash(t *testing.T) {
	const saved = "testdata/orders-version-1.yaml"
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.configure(`partitions: [{queues: [{name: root, submitacl: "*", queues: [{name: a}, {name: b}, {name: c}]}]}]`)
		r.addNode("node", 1)
		s := r.start(false)
		r.addIn("root.a", "moved", 1, nil)
		time.Sleep(10 * time.Second)
		for _, name := range []string{"paused", "plain", "raised"} {
			r.addIn("root.a", name, 1, nil)
		}
		r.addIn("root.c", "stopped", 1, nil)
		r.expectBound(0, "moved", 1)
		of := func(name string) control.Target { return control.Target{Namespace: "default", Application: name} }
		for _, command := range []control.Command{
			{Verb: control.Move, Target: of("moved"), To: "root.b"},
			{Verb: control.Pause, Target: of("paused")},
			{Verb: control.Prioritize, Target: of("raised"), Priority: 1},
			{Verb: control.Pause, Target: control.Target{Queue: "root.c"}},
		} {
			_, err := s.Order(r.t.Context(), operator{}, command, false)
			r.must(err)
		}
		time.Sleep(20 * time.Second)
		crash(s)
		edit := func(change func(*v1.ConfigMap)) {
			r.must(mockcluster.Update(r.Cluster, "yunikorn", control.Format.ConfigMap, change))
		}
		edit(func(c *v1.ConfigMap) {
			if *saveOrders {
				text, _ := yaml.Marshal(v1.ConfigMap{Data: c.Data, BinaryData: c.BinaryData})
				_ = errors.Join(os.MkdirAll("testdata", 0o755), os.WriteFile(saved, text, 0o644))
			}
			if orders, err := control.Format.Read(c); err != nil || len(*orders) != 4 {
				r.t.Errorf("%v are stored (%v)", orders, err)
			}
			text, err := os.ReadFile(saved)
			r.must(errors.Join(err, yaml.Unmarshal(text, c)))
		})
		r.addNode("second", 1)
		s = r.start(false)
		r.expectBound(time.Second, "raised", 1)
		r.addNode("large", 8)
		r.expectBound(time.Second, "plain", 1)
		r.expectBound(0, "paused", 0)
		r.expectBound(0, "stopped", 0)
		if got := r.coreSeconds(s, usage.Used)["root.b"]; got != 22 {
			r.t.Errorf("root.b has %v core-seconds", got)
		}

		// A record that cannot be read takes no order, and lifts none.
		edit(func(c *v1.ConfigMap) { c.Data["version"] = "2" })
		if _, err := s.Order(r.t.Context(), operator{}, control.Command{Verb: control.Resume, Target: of("paused")}, false); !errors.Is(err, store.ErrNewer) {
			r.t.Errorf("an order got %v", err)
		}
		r.expectBound(time.Minute, "paused", 0)
	})
}

func TestAPauseHoldsAfterASlowLoad(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.configure(`partitions: [{queues: [{name: root, submitacl: "*", queues: [{name: a}, {name: b}]}]}]`)
		r.addNode("node", 8)
		s := r.start(false)
		time.Sleep(time.Second)
		_, err := s.Order(r.t.Context(), operator{}, control.Command{Verb: control.Pause, Target: control.Target{Queue: "root.a"}}, false)
		r.must(err)
		crash(s)
		r.addIn("root.a", "paused", 1, nil)
		r.addIn("root.b", "other", 1, nil)
		r.Intercept(func(request mockcluster.Request) (fault mockcluster.Fault) {
			if request.Resource == "pods" && (request.Verb == "list" || request.Verb == "watch") {
				fault.Delay = 8 * time.Second
			}
			return fault
		})
		r.start(false)
		r.expectBound(time.Minute, "other", 1)
		r.expectBound(0, "paused", 0)
	})
}

// afterOrder starts a job in root.short, gives an order for it, and then has the leader crash.
func (r rig) afterOrder(command control.Command) {
	r.configure(`partitions: [{queues: [{name: root, submitacl: "*", queues: [{name: short, properties: {application.max.lifetime: 1h}}, {name: long}]}]}]`)
	r.addNode("node", 8)
	s := r.start(false)
	r.addIn("root.short", "job", 1, nil)
	r.expectBound(time.Minute, "job", 1)
	command.Target = control.Target{Namespace: "default", Application: "job"}
	_, err := s.Order(r.t.Context(), operator{}, command, false)
	r.must(err)
	crash(s)
}

func TestAMovedApplicationOutlivesTheLifetimeOfItsOldQueueAfterARestart(t *testing.T) {
	for _, failures := range []int32{0, 4} {
		onMock(t, mockcluster.Options{}, func(r rig) {
			r.afterOrder(control.Command{Verb: control.Move, To: "root.long"})
			time.Sleep(2 * time.Hour)
			var reads atomic.Int32
			r.Intercept(func(request mockcluster.Request) (fault mockcluster.Fault) {
				if request.Name == control.Format.ConfigMap && reads.Add(1) <= failures {
					fault.Err = apierrors.NewInternalError(errors.New("etcd is busy"))
				}
				return fault
			})
			r.start(false)
			time.Sleep(time.Minute)
			if got := r.Requests()["create pods/eviction"]; got != 0 {
				t.Errorf("after %d failed reads there were %d evictions", failures, got)
			}
		})
	}
}

func TestTheNextLeaderFinishesARequeue(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.Intercept(func(request mockcluster.Request) (fault mockcluster.Fault) {
			if request.Subresource == "eviction" {
				fault.Err = apierrors.NewInternalError(errors.New("etcd is busy"))
			}
			return fault
		})
		r.afterOrder(control.Command{Verb: control.Requeue})
		r.Intercept(nil)
		before := r.Requests()["create pods/eviction"]
		r.start(false)
		time.Sleep(time.Minute)
		if got := r.Requests()["create pods/eviction"] - before; got != 1 {
			t.Errorf("it has sent %d evictions", got)
		}
	})
}
