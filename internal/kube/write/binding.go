package write

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/kube/translate"
)

const (
	// A Binding is sent this many times while the server refuses it for reasons that may pass.
	bindTries = 4
	// lateWrite is how long a write may still land after the server has answered it with an error of its own.
	lateWrite    = 5 * time.Second
	firstPause   = 250 * time.Millisecond
	longestPause = 10 * time.Second
)

// binding is one pod's Binding, from the queue until its outcome is certain.
type binding struct {
	*Binder
	decision.Member
	began    time.Time
	inWindow bool
	pause    time.Duration
	// doubt is the time until which a Binding that was sent may still take effect.
	doubt time.Time
}

// run sends the same Binding until the server gives a clear answer. While the
// server is overloaded or out of reach, the bind stays in the window, which stops
// the engine. If the trouble may be with this pod alone, it leaves the window.
func (b *binding) run(ctx context.Context) error {
	for answers := 0; ; {
		sent := time.Now()
		err := b.post(ctx)
		if err == nil {
			b.window.succeeded(time.Since(sent))
			return nil
		}
		status, answered := errors.AsType[*apierrors.StatusError](err)
		switch {
		case !answered:
			b.doubtUntil(sent.Add(callTimeout + lateWrite))
			b.window.overloaded(sent)
		case status.ErrStatus.Code == http.StatusTooManyRequests:
			answers++
			b.window.overloaded(sent)
		case status.ErrStatus.Code == http.StatusUnauthorized:
			answers++ // A credential plugin renews its token after this answer.
		case status.ErrStatus.Code >= http.StatusInternalServerError:
			answers++
			b.doubtUntil(time.Now().Add(lateWrite))
			b.leaveWindow(ctx)
		default:
			answers = bindTries
		}
		if answers >= bindTries {
			b.leaveWindow(ctx)
			return b.settle(ctx, err)
		}
		if !b.wait(ctx, err) {
			return ctx.Err()
		}
	}
}

// post sends the Binding once. client-go's own retries are off, since they would
// hide the server's overload from the window. The reply is decoded only if it is a refusal.
func (b *binding) post(ctx context.Context) error {
	object := &v1.Binding{
		// The UID keeps the Binding from a later pod of the same name.
		ObjectMeta: metav1.ObjectMeta{
			Namespace: b.Pod.Namespace, Name: b.Pod.Name, UID: types.UID(b.Pod.UID), Annotations: translate.BindingAnnotations(&b.Member),
		},
		Target: v1.ObjectReference{Kind: "Node", Name: b.Node},
	}
	// A request joins a path that is given in parts again each of the many times that it needs its URL.
	path := "/api/v1/namespaces/" + b.Pod.Namespace + "/pods/" + b.Pod.Name + "/binding"
	return b.client.CoreV1().RESTClient().Post().AbsPath(path).MaxRetries(0).Timeout(callTimeout).Body(object).Do(ctx).Error()
}

func (b *binding) doubtUntil(at time.Time) {
	if at.After(b.doubt) {
		b.doubt = at
	}
}

// settle reads the pod to find out whether a refusal is final. A conflict may be
// with an earlier copy of this Binding. A pod without a node proves nothing while
// such a copy may still take effect.
func (b *binding) settle(ctx context.Context, refusal error) error {
	if b.doubt.IsZero() && !apierrors.IsConflict(refusal) {
		return refusal
	}
	for {
		asked := time.Now()
		pod, err := b.read(ctx)
		switch {
		case apierrors.IsNotFound(err):
			return refusal
		case err != nil:
		case string(pod.UID) != b.Pod.UID:
			return refusal
		case pod.Spec.NodeName == b.Node:
			return nil
		case pod.Spec.NodeName != "":
			return fmt.Errorf("the pod is already bound to %s", pod.Spec.NodeName)
		case pod.DeletionTimestamp != nil || !asked.Before(b.doubt):
			return refusal
		}
		if !b.wait(ctx, err) {
			return ctx.Err()
		}
	}
}

func (b *binding) read(ctx context.Context) (*v1.Pod, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return b.client.CoreV1().Pods(b.Pod.Namespace).Get(ctx, b.Pod.Name, metav1.GetOptions{})
}

// wait pauses twice as long as the last time, or as long as the server asks.
func (b *binding) wait(ctx context.Context, err error) bool {
	b.pause = min(max(firstPause, 2*b.pause), longestPause)
	seconds, _ := apierrors.SuggestsClientDelay(err)
	return sleep(ctx, max(b.pause, min(time.Duration(seconds)*time.Second, callTimeout)))
}
