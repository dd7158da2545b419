package mockcluster_test

import (
	"context"
	"errors"
	"syscall"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

func TestFaults(t *testing.T) {
	is := func(target error) func(error) bool { return func(err error) bool { return errors.Is(err, target) } }
	for name, test := range map[string]struct {
		fault    mockcluster.Fault
		cutAfter time.Duration
		outcome  func(error) bool
		takes    time.Duration
		node     string
	}{
		"none":            {outcome: is(nil), node: "node"},
		"API error":       {fault: mockcluster.Fault{Err: apierrors.NewServiceUnavailable("down")}, outcome: apierrors.IsServiceUnavailable},
		"retry after":     {fault: mockcluster.Fault{Err: apierrors.NewTooManyRequests("busy", 3)}, outcome: is(nil), takes: 3 * time.Second, node: "node"},
		"network error":   {fault: mockcluster.Fault{Err: syscall.ENETDOWN}, outcome: is(syscall.ENETDOWN)},
		"lost reply":      {fault: mockcluster.Fault{LoseReply: true}, outcome: is(syscall.ECONNRESET), node: "node"},
		"delay":           {fault: mockcluster.Fault{Delay: time.Second}, outcome: is(nil), takes: time.Second, node: "node"},
		"late write":      {fault: mockcluster.Fault{Delay: time.Minute}, outcome: is(context.DeadlineExceeded), takes: 10 * time.Second, node: "node"},
		"cut in a delay":  {fault: mockcluster.Fault{Delay: time.Minute}, cutAfter: time.Second, outcome: is(syscall.ECONNRESET), takes: time.Second},
		"cut late writes": {fault: mockcluster.Fault{Delay: time.Minute}, cutAfter: 20 * time.Second, outcome: is(context.DeadlineExceeded), takes: 10 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, mockcluster.Options{}, func(t *testing.T, c *mockcluster.Cluster, _ kubernetes.Interface) {
				must(t, c.Add(newPod("job")))
				connection := c.Connect()
				c.Intercept(func(r mockcluster.Request) mockcluster.Fault {
					want := mockcluster.Request{
						Verb: "create", Resource: "pods", Subresource: "binding", Namespace: "default", Name: "job", Node: "node", Connection: connection,
					}
					if r != want {
						t.Errorf("the hook saw %+v", r)
					}
					c.Intercept(nil)
					return test.fault
				})
				if test.cutAfter > 0 {
					time.AfterFunc(test.cutAfter, connection.Cut)
				}
				ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
				defer cancel()
				start := time.Now()
				if err := bind(ctx, kubernetes.NewForConfigOrDie(connection.Config()), "job", "node"); !test.outcome(err) {
					t.Errorf("outcome: %v", err)
				}
				equal(t, time.Since(start), test.takes)
				pass(time.Hour)
				equal(t, getPod(t, c, "job").Spec.NodeName, test.node)
			})
		})
	}
}

func TestCutSparesOtherConnections(t *testing.T) {
	inBubble(t, mockcluster.Options{}, func(t *testing.T, c *mockcluster.Cluster, other kubernetes.Interface) {
		connection := c.Connect()
		client := kubernetes.NewForConfigOrDie(connection.Config())
		deaf := informOnPods(t, client)
		hearing := informOnPods(t, other)
		connection.Cut()
		must(t, c.Add(newPod("job")))
		equal(t, errors.Is(bind(t.Context(), client, "job", "a"), syscall.ENETUNREACH), true)
		must(t, bind(t.Context(), other, "job", "b"))
		pass(time.Minute)
		equal(t, []int{len(deaf.List()), len(hearing.List())}, []int{0, 1})
		equal(t, c.Requests(), map[string]int{"watch pods": 2, "create pods/binding": 1})
	})
}
