package scheduler_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

// A gang needs the whole node, where a job has most of an hour to go. Only room for a job that is known to be short is lent.
func TestLearnedRunTimesOutliveACrash(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.configure(`partitions: [{queues: [{name: root, submitacl: "*", queues: [{name: a}, {name: b}]}]}]`)
		r.addNode("node", 2)
		s := r.start(false)
		addFor := func(user, name string) {
			r.addIn("root.a", name, 1, map[string]string{"yunikorn.apache.org/user.info": fmt.Sprintf(`{"user":%q}`, user)})
		}
		for i := range 3 {
			name := fmt.Sprint("short-", i)
			addFor("sam", name)
			time.Sleep(time.Minute)
			r.succeed(name, 1)
		}
		time.Sleep(6 * time.Minute)
		crash(s)

		r.addIn("root.b", "running", 1, map[string]string{"allot.dev/max-runtime": "1h"})
		r.start(false)
		r.expectBound(time.Second, "running", 1)
		r.addIn("root.a", "gang", 2, map[string]string{"allot.dev/gang-size": "2"})
		time.Sleep(2 * time.Second)
		addFor("stranger", "unknown")
		r.expectBound(2*time.Second, "unknown", 0)
		addFor("sam", "short-3")
		r.expectBound(2*time.Second, "short-3", 1)
	})
}
