package client

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
)

func idToken(expires time.Time) string {
	return "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp":%d}`, expires.Unix())) + ".c2ln"
}

// startIssuer starts an OpenID provider that takes its refresh token only once, as those that rotate them do.
func startIssuer(t *testing.T, fresh string) string {
	var spent atomic.Bool
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.Method == http.MethodGet:
			_, _ = fmt.Fprintf(w, `{"token_endpoint":"http://%s/token"}`, r.Host)
		case r.FormValue("refresh_token") == "first" && !spent.Swap(true):
			_, _ = fmt.Fprintf(w, `{"access_token":"unused","refresh_token":"second","id_token":%q}`, fresh)
		default:
			http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
		}
	}))
	t.Cleanup(issuer.Close)
	return issuer.URL
}

func TestAnOIDCTokenIsRefreshedOnceAndReachesTheLeader(t *testing.T) {
	for _, way := range []string{"port-forward", "proxy"} {
		t.Run(way, func(t *testing.T) {
			fresh := idToken(time.Now().Add(time.Hour))
			echoToken := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				token := cmp.Or(r.Header.Get(v1.TokenHeader), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
				_, _ = io.WriteString(w, `"`+token+`"`)
			})
			routes := leaderRoutes()
			if way == "proxy" {
				routes.HandleFunc("/api/v1/namespaces/ops/pods/https:allot-1:8443/proxy/", func(w http.ResponseWriter, r *http.Request) {
					r.Header.Del("Authorization")
					echoToken(w, r)
				})
			} else {
				scheduler := httptest.NewTLSServer(echoToken)
				defer scheduler.Close()
				routes.Handle("POST /api/v1/namespaces/ops/pods/allot-1/portforward", tunnel("8443", scheduler.Listener.Addr().String()))
			}
			cluster := httptest.NewTLSServer(routes)
			defer cluster.Close()

			rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: filepath.Join(t.TempDir(), "kubeconfig")}
			err := clientcmd.WriteToFile(clientcmdapi.Config{
				CurrentContext: "work",
				Contexts:       map[string]*clientcmdapi.Context{"work": {Cluster: "work", AuthInfo: "ann"}},
				Clusters:       map[string]*clientcmdapi.Cluster{"work": {Server: cluster.URL, InsecureSkipTLSVerify: true}},
				AuthInfos: map[string]*clientcmdapi.AuthInfo{"ann": {AuthProvider: &clientcmdapi.AuthProviderConfig{Name: "oidc", Config: map[string]string{
					"idp-issuer-url": startIssuer(t, fresh), "client-id": "kubernetes", "refresh-token": "first", "id-token": idToken(time.Now().Add(-time.Hour)),
				}}}},
			}, rules.ExplicitPath)
			if err != nil {
				t.Fatal(err)
			}
			config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{}).ClientConfig()
			if err != nil {
				t.Fatal(err)
			}

			c, err := Leader(t.Context(), config, "ops")
			if err != nil {
				t.Fatal(err)
			}
			if got, err := Get[string](t.Context(), c, nil, "queues"); err != nil || got != fresh {
				t.Errorf("the scheduler saw the token %q (%v), want %q", got, err, fresh)
			}
			saved, err := rules.Load()
			if err != nil {
				t.Fatal(err)
			}
			if got := saved.AuthInfos["ann"].AuthProvider.Config["refresh-token"]; got != "second" {
				t.Errorf("the kubeconfig has the refresh token %q, want the new one", got)
			}
		})
	}
}
