package api

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/authenticatorfactory"
	"k8s.io/apiserver/pkg/authentication/request/headerrequest"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/allot-scheduler/allot/internal/api/route"
	v1 "github.com/allot-scheduler/allot/internal/api/v1"
)

const (
	// rightMemory is how long the cluster's answer on what a caller may see stays valid.
	rightMemory = 30 * time.Second
	// reviewRate limits each kind of review, in requests a second.
	reviewRate = 200
	// trustMap, in kube-system, is where the API server publishes whom it trusts.
	trustMap = "extension-apiserver-authentication"
)

// Gate says who callers are, and what they may do.
type Gate struct {
	Authenticator authenticator.Request
	Authorizer    authorizer.UnconditionalAuthorizer
	// Namespace is where the configuration is.
	Namespace string

	certificates bool // whether clients may sign in with a certificate
}

// newGate returns a gate that asks the cluster. It has a client of its own, so that callers cannot crowd out binds.
func newGate(ctx context.Context, background *sync.WaitGroup, options Options) (*Gate, error) {
	cluster := rest.CopyConfig(options.Cluster)
	cluster.QPS = reviewRate
	cluster.Burst = 2 * reviewRate
	cluster.UserAgent = "allot-api"
	identities, err := kubernetes.NewForConfig(cluster)
	if err != nil {
		return nil, err
	}
	rights, err := kubernetes.NewForConfig(cluster) // A second client, so that bad tokens cannot crowd out those who have signed in.
	if err != nil {
		return nil, err
	}
	retries := &wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.2, Steps: 3}
	signIn := authenticatorfactory.DelegatingAuthenticatorConfig{
		TokenAccessReviewClient: identities.AuthenticationV1(), TokenAccessReviewTimeout: route.ReviewTimeout,
		WebhookRetryBackoff: retries, CacheTTL: route.IdentityMemory,
	}
	gate := &Gate{Namespace: options.Namespace}
	if err := trustCertificates(ctx, background, rights, &signIn); err != nil {
		options.Log.Info("Only tokens sign in to the API", "cause", err.Error())
	}
	gate.certificates = signIn.ClientCertificateCAContentProvider != nil || signIn.RequestHeaderConfig != nil
	gate.Authenticator, _, err = signIn.New()
	if err != nil {
		return nil, fmt.Errorf("set up sign-in: %w", err)
	}
	gate.Authorizer, err = authorizerfactory.DelegatingAuthorizerConfig{
		SubjectAccessReviewClient: rights.AuthorizationV1(), AllowCacheTTL: rightMemory, DenyCacheTTL: rightMemory, WebhookRetryBackoff: retries,
	}.New()
	return gate, err
}

// trustCertificates accepts the client certificates and the front proxy that the API server does.
func trustCertificates(ctx context.Context, background *sync.WaitGroup, client kubernetes.Interface, signIn *authenticatorfactory.DelegatingAuthenticatorConfig) error {
	const clientKey, proxyKey = "client-ca-file", "requestheader-client-ca-file"
	asking, cancel := context.WithTimeout(ctx, route.ReviewTimeout)
	defer cancel()
	published, err := client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(asking, trustMap, metav1.GetOptions{})
	if err != nil {
		return err
	}
	authorities := map[string]dynamiccertificates.CAContentProvider{}
	for _, key := range []string{clientKey, proxyKey} {
		if published.Data[key] == "" {
			continue
		}
		authority, err := dynamiccertificates.NewDynamicCAFromConfigMapController(key, metav1.NamespaceSystem, trustMap, key, client)
		if err != nil {
			return err
		}
		background.Go(func() { authority.Run(ctx, 1) })
		authorities[key] = authority
	}
	signIn.ClientCertificateCAContentProvider = authorities[clientKey]
	if authorities[proxyKey] == nil {
		return nil
	}
	headers := headerrequest.NewRequestHeaderAuthRequestController(trustMap, metav1.NamespaceSystem, client,
		"requestheader-username-headers", "requestheader-uid-headers", "requestheader-group-headers",
		"requestheader-extra-headers-prefix", "requestheader-allowed-names")
	if err := headers.RunOnce(asking); err != nil {
		return err
	}
	background.Go(func() { headers.Run(ctx, 1) })
	type list = headerrequest.StringSliceProviderFunc
	signIn.RequestHeaderConfig = &authenticatorfactory.RequestHeaderConfig{
		UsernameHeaders: list(headers.UsernameHeaders), UIDHeaders: list(headers.UIDHeaders), GroupHeaders: list(headers.GroupHeaders),
		ExtraHeaderPrefixes: list(headers.ExtraHeaderPrefixes), AllowedClientNames: list(headers.AllowedClientNames),
		CAContentProvider: authorities[proxyKey],
	}
	return nil
}

// identify signs a caller in. A nil gate lets everyone see everything.
func (g *Gate) identify(r *http.Request) (*route.Caller, error) {
	if g == nil {
		return &route.Caller{}, nil
	}
	shown := r.Clone(r.Context()) // The authenticator removes what it has read.
	if token := r.Header.Get(v1.TokenHeader); token != "" {
		shown.Header.Set("Authorization", "Bearer "+token)
	}
	response, ok, err := g.Authenticator.AuthenticateRequest(shown)
	switch {
	case err != nil:
		return nil, route.Fail(http.StatusUnauthorized, "the cluster did not confirm the credentials")
	case !ok:
		return nil, route.Fail(http.StatusUnauthorized, "sign in with a bearer token of the cluster")
	}
	return route.NewCaller(r, response.User, g.Authorizer, g.Namespace), nil
}
