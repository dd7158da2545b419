package write

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

const probeWorkers = 8

// Probed is the API server's answer to a probe.
type Probed struct {
	Namespace, Name string
	// Admitted is the pod as it would have been stored. If it is nil, Refusal says why.
	Admitted *v1.Pod
	Refusal  error
}

// Prober creates pods as dry runs, to learn what admission makes of them.
type Prober struct {
	chores *chores[v1.Pod] // by namespace/name
	client kubernetes.Interface
	answer func(Probed)
}

// NewProber returns a prober, which must be Run. It calls answer on any goroutine.
func NewProber(client kubernetes.Interface, answer func(Probed)) *Prober {
	return &Prober{chores: newChores[v1.Pod](), client: client, answer: answer}
}

// Run asks until the context ends.
func (p *Prober) Run(ctx context.Context, log *slog.Logger) {
	p.chores.run(ctx, log, probeWorkers, p.write)
}

// Ask has a probe sent after a delay, and again until the server admits or refuses it.
func (p *Prober) Ask(probe *v1.Pod, delay time.Duration) {
	p.chores.add(probe.Namespace+"/"+probe.Name, new(*probe), delay)
}

// Drop forgets a probe that is yet to be sent.
func (p *Prober) Drop(probe *v1.Pod) { p.chores.Drop(probe.Namespace + "/" + probe.Name) }

func (p *Prober) write(ctx context.Context, probe *v1.Pod) error {
	options := metav1.CreateOptions{FieldManager: Component, DryRun: []string{metav1.DryRunAll}}
	admitted, err := p.client.CoreV1().Pods(probe.Namespace).Create(ctx, probe, options)
	switch {
	case err == nil:
		p.answer(Probed{Namespace: probe.Namespace, Name: probe.Name, Admitted: admitted})
	case isAboutOnePod(err) && !apierrors.IsConflict(err):
		p.answer(Probed{Namespace: probe.Namespace, Name: probe.Name, Refusal: err})
	default:
		return fmt.Errorf("ask what admission makes of a missing member in %s: %w", probe.Namespace, err)
	}
	return nil
}
