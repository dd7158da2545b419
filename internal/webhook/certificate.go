package webhook

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	controllerlog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// authorityLifetime is long because the rotator replaces an authority with no
// overlap, which would fail the requests of that moment.
const authorityLifetime = 30 * 365 * 24 * time.Hour

// certificate is the last good key pair of the Secret. It is watched, not
// mounted, since a kubelet takes a minute or more to pass a change on.
type certificate struct {
	log     *slog.Logger
	current atomic.Pointer[tls.Certificate]
	first   chan struct{}
}

func newCertificate(log *slog.Logger) *certificate {
	return &certificate{log: log, first: make(chan struct{})}
}

func (c *certificate) observe(object any, exists bool) {
	secret, ok := object.(*v1.Secret)
	if !ok || !exists || len(secret.Data) == 0 {
		return
	}
	pair, err := tls.X509KeyPair(secret.Data[v1.TLSCertKey], secret.Data[v1.TLSPrivateKeyKey])
	if err != nil {
		c.log.Error("The Secret holds no usable certificate", "secret", secret.Name, "error", err)
		return
	}
	c.log.Info("Loaded a certificate", "expires", pair.Leaf.NotAfter)
	if c.current.Swap(&pair) == nil {
		close(c.first)
	}
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	return c.current.Load(), nil
}

// Name and Done make it a cache.DoneChecker, which is done once there is a certificate.
func (c *certificate) Name() string          { return "the certificate" }
func (c *certificate) Done() <-chan struct{} { return c.first }

// issue renews the Secret's certificate at half its lifetime, and keeps its
// authority in both configurations. Every replica may: the first write wins.
func issue(ctx context.Context, options Options) error {
	// The rotator gives up unless it finds a file where the Secret would be mounted. It never reads it.
	mount, err := os.MkdirTemp("", Name)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(mount) }()
	if err := os.WriteFile(filepath.Join(mount, v1.TLSCertKey), nil, 0o600); err != nil {
		return err
	}
	controllerlog.SetLogger(logr.FromSlogHandler(options.Log.Handler()))
	controllers, err := manager.New(options.Cluster, manager.Options{Metrics: metrics.Options{BindAddress: "0"}})
	if err == nil {
		err = rotator.AddRotator(controllers, &rotator.CertRotator{
			SecretKey: types.NamespacedName{Namespace: options.Namespace, Name: Name},
			Webhooks:  []rotator.WebhookInfo{{Name: Registration, Type: rotator.Mutating}, {Name: Registration, Type: rotator.Validating}},
			CertDir:   mount, IsReady: make(chan struct{}), FieldOwner: Name,
			EnableReadinessCheck: true, // Otherwise two of its goroutines would each issue the first certificate.
			CAName:               Name + "-ca", CAOrganization: "allot", CaCertDuration: authorityLifetime,
			DNSName: Name + "." + options.Namespace + ".svc", ServerCertDuration: options.CertificateLifetime,
			LookaheadInterval: options.CertificateLifetime / 2, RotationCheckFrequency: options.CertificateLifetime / 20,
		})
	}
	if err == nil {
		err = controllers.Start(ctx)
	}
	if err != nil {
		return fmt.Errorf("keep a certificate in Secret %s/%s: %w", options.Namespace, Name, err)
	}
	return nil
}
