// Package write carries out decisions at the API server: it binds, evicts and fails pods,
// tells them why they wait, allocates claims, suspends workloads, sends probes and keeps the
// demand pods. Nothing that the engine's goroutine calls during a turn waits for the server.
//
// Binds come first. They pass through a Window that adapts to the server, and
// conditions and events go out only as the window leaves room for them.
package write

import (
	"context"
	"errors"
	"net/http"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/allot-scheduler/allot/internal/text"
)

// Component is the name under which allot writes.
const Component = "allot"

// callTimeout limits one request. The server is told of it too.
const callTimeout = 30 * time.Second

// sleep reports whether the time passed before the context ended.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return false
	case <-timer.C:
		return true
	}
}

// clip cuts a message to what the API server takes in an event.
func clip(message string) string {
	const most = 1024
	return text.Clip(message, most)
}

// isAboutOnePod tells a refusal of one request from trouble with the whole
// server. An eviction's 429 stands for a spent budget, not for overload. A 401
// is about the token, which a credential plugin renews for the next request.
func isAboutOnePod(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered || apierrors.IsUnauthorized(err) {
		return false
	}
	return status.ErrStatus.Code < http.StatusTooManyRequests || apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause)
}
