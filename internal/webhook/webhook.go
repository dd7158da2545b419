// Package webhook is admission. It routes pods to allot, stamps pods and
// workloads with their submitter, suspends those that are to wait without pods,
// and refuses a configuration that would not load.
//
// It is half of the design. The chart's selectors choose what is sent to each
// path, and its admission policies refuse a forged identity whether or not this
// server is up. No answer needs a call to the API server.
package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/kube"
)

const (
	// Name is that of the webhook's Deployment, Service and Secret.
	Name = "allot-webhook"
	// Registration names its two webhook configurations. The API server calls webhooks in the
	// order of such names, and YuniKorn's refuses a pod that has been stamped before it.
	Registration = "zz-" + Name
)

// Options are all that a server needs.
type Options struct {
	Rules
	Cluster   *rest.Config
	Namespace string // of the Service, the Secret and the ConfigMaps
	// IssueCertificate says that the server keeps the Secret fresh itself. Otherwise it only reads it.
	IssueCertificate    bool
	CertificateLifetime time.Duration
	Log                 *slog.Logger
}

// Run serves on a listener, once it has loaded what it needs, until the context ends.
func Run(ctx context.Context, options Options, listener net.Listener) error {
	defer func() { _ = listener.Close() }()
	client, err := kube.NewClient(options.Cluster)
	if err != nil {
		return err
	}
	admitter := NewAdmitter(options.Rules, options.Log)
	certificate := newCertificate(options.Log)
	group, ctx := errgroup.WithContext(ctx)
	synced := []cache.DoneChecker{certificate}
	follow := func(resource, namespace string, only fields.Selector, kind runtime.Object, observe func(object any, exists bool)) {
		_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
			ListerWatcher: cache.NewListWatchFromClient(client.CoreV1().RESTClient(), resource, namespace, only),
			ObjectType:    kind, Handler: handlerOf(observe),
		})
		synced = append(synced, informer.HasSyncedChecker())
		go informer.RunWithContext(ctx)
	}
	follow("secrets", options.Namespace, named(Name), &v1.Secret{}, certificate.observe)
	for _, name := range config.ConfigMapNames {
		follow("configmaps", options.Namespace, named(name), &v1.ConfigMap{}, admitter.Observe)
	}
	if options.YuniKorn {
		follow("namespaces", "", fields.Everything(), &v1.Namespace{}, admitter.Observe)
	}
	if options.IssueCertificate {
		group.Go(func() error { return issue(ctx, options) })
	}
	group.Go(func() error {
		options.Log.Info("Waiting for the ConfigMaps, and for a certificate", "namespace", options.Namespace, "secret", Name)
		if !cache.WaitFor(ctx, "", synced...) {
			return nil
		}
		options.Log.Info("Serving", "listen", listener.Addr().String())
		return serve(ctx, listener, admitter.Handler(), certificate, options.Log)
	})
	return group.Wait()
}

func named(name string) fields.Selector {
	return fields.OneTermEqualSelector(metav1.ObjectNameField, name)
}

func handlerOf(observe func(object any, exists bool)) cache.ResourceEventHandler {
	return cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { observe(object, true) },
		UpdateFunc: func(_, object any) { observe(object, true) },
		DeleteFunc: func(object any) {
			if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
				object = missed.Obj
			}
			observe(object, false)
		},
	}
}

// serve finishes the answers under way before it returns.
func serve(ctx context.Context, listener net.Listener, reviews http.Handler, certificate *certificate, log *slog.Logger) error {
	const patience = 10 * time.Second
	mux := http.NewServeMux()
	mux.Handle("/", reviews)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	server := &http.Server{
		Handler: mux, TLSConfig: &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: certificate.get},
		ReadTimeout: patience, WriteTimeout: 3 * patience,
		// Longer than the API server's 90 s, so that it is the one to close, and no request meets a closing connection.
		IdleTimeout: 2 * time.Minute,
		ErrorLog:    slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	stopped := make(chan error, 1)
	defer context.AfterFunc(ctx, func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		stopped <- server.Shutdown(ctx)
	})()
	if err := server.ServeTLS(listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve: %w", err)
	}
	return <-stopped
}
