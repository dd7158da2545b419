package scheduler_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/store"
)

const badQueues = "partitions: [{nmae: a}]"

func cappedAt(cores int) string {
	return fmt.Sprintf(`partitions: [{queues: [{name: root, submitacl: "*", queues: [{name: default, resources: {max: {vcore: %d}}}]}]}]`, cores)
}

func (r rig) addQueues(text string) {
	r.t.Helper()
	r.must(r.Add(&v1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "yunikorn", Name: "allot"},
		Data:       map[string]string{"queues.yaml": text, "event.maxStreams": "7"},
	}))
}

// setQueues edits the queues, and lets a minute pass.
func (r rig) setQueues(text string) {
	r.t.Helper()
	r.must(mockcluster.Update(r.Cluster, "yunikorn", "allot", func(c *v1.ConfigMap) { c.Data["queues.yaml"] = text }))
	time.Sleep(time.Minute)
}

// runOnce has a scheduler run for a minute.
func (r rig) runOnce() {
	r.t.Helper()
	s := r.start(true)
	time.Sleep(time.Minute)
	s.stop()
	r.must(<-s.done)
}

// onStore injects a fault into the requests for the store that have one of some verbs.
func (r rig) onStore(verbs string, err error) {
	r.Intercept(func(request mockcluster.Request) (fault mockcluster.Fault) {
		if request.Resource == "configmaps" && strings.Contains(verbs, request.Verb) {
			fault.Err = err
		}
		return fault
	})
}

func (r rig) editStore(edit func(*v1.ConfigMap)) {
	r.t.Helper()
	r.must(mockcluster.Update(r.Cluster, "yunikorn", store.ConfigFormat.ConfigMap, edit))
}

// expectMax submits more than any max here admits.
func (r rig) expectMax(cores int) {
	r.t.Helper()
	r.addNode("node", 9)
	r.addPods("job", 9, 0)
	r.expectBound(time.Minute, "job", cores)
}

func (r rig) gauge(s replica, name string) float64 {
	r.t.Helper()
	families, err := s.Metrics().Gather()
	r.must(err)
	for _, family := range families {
		if family.GetName() == name {
			return family.GetMetric()[0].GetGauge().GetValue()
		}
	}
	r.t.Fatalf("there is no metric %s", name)
	return 0
}

var errNoRight = apierrors.NewForbidden(v1.Resource("configmaps"), "", errors.New("no right"))

func TestARestartChangesNothingThatIsSaidOfARefusal(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addQueues(cappedAt(1))
		s := r.start(true)
		r.setQueues(cappedAt(2))
		r.setQueues(badQueues)
		before := s.Views().Config()
		for range 2 {
			s.connection.Cut()
			<-s.done
			time.Sleep(time.Hour)
			s = r.start(true)
			time.Sleep(time.Minute)
			after := s.Views().Config()
			if string(after.Text) != cappedAt(2) || after.ConfigMap != "allot" || after.Streams != 7 || !after.Loaded.Equal(before.Loaded) {
				r.t.Errorf("in force is %+v, and was %+v", after, before)
			}
			if got := after.Refused; got == nil || string(got.Text) != badQueues || !got.Time.Equal(before.Refused.Time) || len(got.Problems) == 0 {
				r.t.Errorf("refused is %+v, and was %+v", got, before.Refused)
			}
		}
		if r.gauge(s, "allot_config_accepted") != 0 || r.gauge(s, "allot_store_current") != 1 {
			r.t.Error("the metrics are wrong")
		}
		r.expectMax(2)
		r.setQueues(cappedAt(2))
		if s.Views().Config().Refused != nil || r.gauge(s, "allot_config_accepted") != 1 {
			r.t.Error("the refusal outlives its mending")
		}
	})
}

func TestConfigMapsThatLoadBeatTheStore(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addQueues(cappedAt(1))
		r.runOnce()
		r.setQueues(cappedAt(2))
		r.start(true)
		r.expectMax(2)
	})
}

func TestAStoreThatCannotStandInIsFatalOnlyWithARefusal(t *testing.T) {
	for want, spoil := range map[string]func(rig){
		"it is damaged":   func(r rig) { r.editStore(func(c *v1.ConfigMap) { c.BinaryData = nil }) },
		"a later release": func(r rig) { r.editStore(func(c *v1.ConfigMap) { c.Data["version"] = "2" }) },
		"no right":        func(r rig) { r.onStore("get create update", errNoRight) },
		"from before the present ConfigMaps": func(r rig) {
			r.must(mockcluster.Delete[v1.ConfigMap](r.Cluster, "yunikorn", "allot"))
			r.addQueues(badQueues)
		},
	} {
		onMock(t, mockcluster.Options{}, func(r rig) {
			r.addQueues(cappedAt(1))
			r.runOnce()
			spoil(r)
			r.setQueues(badQueues)
			err := <-r.start(true).done
			if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "nmae") {
				r.t.Errorf("the error is %v, want %q", err, want)
			}
			r.setQueues(cappedAt(2))
			r.start(true)
			r.expectMax(2)
		})
	}
}

func TestTheBuiltinConfigurationStandsInForNoConfigMapThatItNeverMet(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.runOnce()
		r.addQueues(badQueues)
		if err := <-r.start(true).done; err == nil {
			r.t.Error("everyone may submit")
		}
	})
}

func TestARestartOutwaitsAStoreThatIsAway(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addQueues(cappedAt(2))
		r.runOnce()
		r.setQueues(badQueues)
		r.onStore("get", apierrors.NewInternalError(errors.New("away")))
		r.start(true)
		time.Sleep(3 * time.Second)
		r.Intercept(nil)
		r.expectMax(2)
	})
}

func TestAStandbyKnowsBetterThanAStoreThatIsBehind(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addQueues(cappedAt(1))
		leader := r.start(true)
		r.start(true)
		r.onStore("update", errNoRight)
		time.Sleep(time.Minute)
		r.setQueues(cappedAt(2))
		r.setQueues(badQueues)
		if r.gauge(leader, "allot_store_current") != 0 {
			r.t.Error("the store is said to be current")
		}
		leader.stop()
		r.expectMax(2)
	})
}

func TestTheStoreKnowsBetterThanAStandbyThatIsBehind(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addQueues(cappedAt(1))
		leader := r.start(true)
		standby := r.start(true)
		time.Sleep(time.Minute)
		r.Intercept(func(request mockcluster.Request) (fault mockcluster.Fault) {
			if request.Connection == standby.connection && request.Resource == "configmaps" {
				fault.Err = apierrors.NewInternalError(errors.New("away"))
			}
			return fault
		})
		r.BreakWatches()
		r.setQueues(cappedAt(2))
		r.setQueues(badQueues)
		r.ExpireWatches()
		r.Intercept(nil)
		time.Sleep(5 * time.Minute)
		leader.stop()
		r.expectMax(2)
	})
}

func TestAStandbyLeavesTheStoreAlone(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addQueues(cappedAt(1))
		leader := r.start(true)
		r.Intercept(func(request mockcluster.Request) mockcluster.Fault {
			if request.Connection != leader.connection && request.Name == store.ConfigFormat.ConfigMap {
				r.t.Errorf("the standby sent %s", request.Verb)
			}
			return mockcluster.Fault{}
		})
		r.start(true)
		r.setQueues(cappedAt(2))
		r.Intercept(nil)
	})
}
