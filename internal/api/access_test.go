package api

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/api/route"
	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scheduler"
)

func (r *rig) everyRoute() []route.Route { return (&server{source: r.scheduler}).routes(Options{}) }

func TestATenantSeesNothingOfAnotherOnAnyRoute(t *testing.T) {
	onBusyCluster(t, func(r *rig) {
		paths := []string{"/api/v1/queues/root/why", "/api/v1/namespaces/red/pods/red-next-0/why", "/ws/v1/partition/default/applications/completed"}
		for _, one := range r.everyRoute() {
			paths = append(paths, pathOf(one.Pattern, "red"), pathOf(one.Pattern, "blue"))
		}
		for _, path := range paths {
			r.expect("", path, 401, "")
			r.expect("wrong", path, 401, "")
			for tenant, other := range map[string]string{"red": "blue-", "blue": "red-"} {
				// A refusal may repeat what was asked for.
				if answer := r.send(tenant, path+"?count=10000", ""); answer.Code == 200 && strings.Contains(answer.Body.String(), other) {
					t.Errorf("%s sees at %s: %.2000s", tenant, path, answer.Body)
				}
			}
		}
		for _, path := range []string{"/api/v1/applications", "/ws/v1/events/stream?count=10000", "/ws/v1/events/batch", "/ws/v1/partition/default/nodes", "/api/v1/evictions"} {
			r.expect("blue", path, 200, "blue-big")
		}
		r.expect("red", "/api/v1/namespaces/blue/pods/none/why", 403, "may not list pods in namespace blue")
		r.expect("red", "/api/v1/config", 403, "ConfigMaps")
		r.expect("stranger", "/api/v1/queues", 200, "root.research")
		r.expect("stranger", "/api/v1/nodes", 403, "list nodes")
		r.expect("stranger", "/metrics", 403, "/metrics")
		r.expect("unlucky", "/api/v1/applications", 503, "did not say")
		r.expect("unlucky", "/api/v1/evictions", 503, "did not say")
		r.expect("", "/healthz", 200, "ok")
		r.expect("admin", "/debug/pprof/", 404, "")
		r.expect("admin", "/debug/stack", 200, "goroutine")
		r.expect("stranger", "/debug/stack", 403, "/debug/stack")
		if answer := r.send("", "/api/v1/cluster", "", v1.TokenHeader, "red"); !strings.Contains(answer.Body.String(), `"user":"red"`) {
			t.Errorf("with the token in its own header: %s", answer.Body)
		}
		r.handler = Handler(r.scheduler, nil, Options{Profiling: true})
		r.expect("", "/debug/pprof/heap?debug=1", 200, "heap profile")
	})
}

func TestStreamsAreLimitedAndEndWithTheirCredentials(t *testing.T) {
	onMock(t, queuesText, func(r *rig) {
		const path, mostStreamsOfClient = "/ws/v1/events/stream", 15
		ended := make(chan string, mostStreamsOfClient)
		for range mostStreamsOfClient {
			go func() {
				request, answer := httptest.NewRequestWithContext(r.t.Context(), http.MethodGet, path, nil), httptest.NewRecorder()
				request.Header.Set("Authorization", "Bearer red")
				r.handler.ServeHTTP(answer, request)
				ended <- answer.Body.String()
			}()
		}
		r.addPods("red-job", "root.prod", 1, 1)
		r.expect("red", path, 503, "Too many streaming connections")
		r.expect("blue", path, 200, "InstanceUUID")
		r.revoked.Store(true)
		time.Sleep(route.IdentityMemory + time.Second)
		if len(ended) != mostStreamsOfClient || !strings.Contains(<-ended, "red-job-0-uid") {
			t.Errorf("%d more streams have ended, or the first missed an event", len(ended))
		}
		r.revoked.Store(false)
		r.expect("red", path, 200, "InstanceUUID")
	})
}

func TestWhichAddressesAreSecured(t *testing.T) {
	for address, want := range map[string]bool{"127.0.0.1": false, "::1": false, "::": true, "0.0.0.0": true, "192.0.2.1": true} {
		at := &net.TCPAddr{IP: net.ParseIP(address)}
		if (Options{}).Secured(at) != want || !(Options{Secure: true}).Secured(at) || (Options{Insecure: true}).Secured(at) {
			t.Errorf("%s is wrongly secured", address)
		}
	}
}

func TestServingOnLoopback(t *testing.T) {
	cluster := mockcluster.New(mockcluster.Options{}).Config()
	idle, err := scheduler.New(scheduler.Options{Cluster: cluster})
	if err != nil {
		t.Fatal(err)
	}
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	for scheme, status := range map[string]int{"http": http.StatusOK, "https": http.StatusUnauthorized} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		ctx, stop := context.WithCancel(t.Context())
		served := make(chan error)
		go func() {
			served <- Serve(ctx, listener, idle, Options{Secure: scheme == "https", Cluster: cluster, Log: slog.New(slog.DiscardHandler)})
		}()
		for host, want := range map[string]int{"localhost:1": status, "[::1]:1": status, "127.0.0.1": status, "localhost.example.com": http.StatusForbidden} {
			request, _ := http.NewRequest(http.MethodGet, scheme+"://"+listener.Addr().String()+"/api/v1/openapi.json", nil)
			request.Host = host
			request.Header.Set("Origin", "https://example.com")
			answer, err := client.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			_ = answer.Body.Close()
			if answer.StatusCode != want || answer.Header.Get("Access-Control-Allow-Origin") != "" {
				t.Errorf("%s with the Host %s: %d %v", scheme, host, answer.StatusCode, answer.Header)
			}
		}
		stop()
		if <-served != nil {
			t.Error("the server did not stop cleanly")
		}
	}
}
