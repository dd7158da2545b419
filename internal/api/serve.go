package api

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"

	"golang.org/x/net/netutil"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
)

// Options say how to serve. Log is required. By default it is plain HTTP on loopback, and TLS with sign-in elsewhere.
type Options struct {
	// Secure demands TLS and sign-in on loopback too. Insecure drops both everywhere.
	Secure, Insecure bool
	// CertFile and KeyFile are followed as they change. Without them the certificate is self-signed.
	CertFile, KeyFile string
	Profiling         bool
	// Pages is served to anyone, at all other paths.
	Pages http.Handler

	// Cluster is asked who callers are, and Namespace is where its configuration is.
	Cluster   *rest.Config
	Namespace string
	Log       *slog.Logger

	// OnLoopback says that only this machine can connect, so that orders are taken with no sign-in. Serve sets it.
	OnLoopback bool
}

func isLoopback(address net.Addr) bool {
	tcp, ok := address.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback()
}

// Secured reports whether an address is served with TLS and sign-in.
func (o Options) Secured(address net.Addr) bool {
	return !o.Insecure && (o.Secure || o.CertFile != "" || !isLoopback(address))
}

// Serve answers on a listener until the context ends, and then closes it.
func Serve(ctx context.Context, listener net.Listener, source Source, options Options) error {
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	listener = netutil.LimitListener(listener, mostConnections.InAll)
	defer func() { _ = listener.Close() }()

	var gate *Gate
	if options.Secured(listener.Addr()) {
		settings, err := tlsSettings(ctx, &background, options)
		if err != nil {
			return err
		}
		gate, err = newGate(ctx, &background, options)
		if err != nil {
			return err
		}
		if gate.certificates {
			settings.ClientAuth = tls.RequestClientCert
		}
		listener = tls.NewListener(listener, settings)
	}
	options.OnLoopback = isLoopback(listener.Addr())
	handler := Handler(source, gate, options)
	if options.OnLoopback {
		handler = onlyLocalHosts(handler)
	}
	server := newHTTPServer(handler, options.Log)
	background.Go(func() { source.Views().Run(ctx) })
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// onlyLocalHosts keeps out a page whose own name has been pointed at loopback.
func onlyLocalHosts(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		if address, err := netip.ParseAddr(host); strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback() {
			next.ServeHTTP(w, r)
			return
		}
		http.Error(w, "on loopback, the Host must be localhost or a loopback address", http.StatusForbidden)
	})
}

// tlsSettings offer HTTP/1.1 alone, so that a limit on connections is one on requests.
func tlsSettings(ctx context.Context, background *sync.WaitGroup, options Options) (*tls.Config, error) {
	settings := &tls.Config{MinVersion: tls.VersionTLS12}
	if options.CertFile == "" {
		certificate, key, err := cert.GenerateSelfSignedCertKey("localhost", []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback}, nil)
		if err != nil {
			return nil, fmt.Errorf("make a certificate: %w", err)
		}
		pair, err := tls.X509KeyPair(certificate, key)
		settings.Certificates = []tls.Certificate{pair}
		return settings, err
	}
	files, err := dynamiccertificates.NewDynamicServingContentFromFiles("serving", options.CertFile, options.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("load the certificate %s and its key %s: %w", options.CertFile, options.KeyFile, err)
	}
	background.Go(func() { files.Run(ctx, 1) })
	settings.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := tls.X509KeyPair(files.CurrentCertKeyContent())
		return &pair, err
	}
	return settings, nil
}
