package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/show"
)

// readThroughCluster runs a verb against an API server that has these answers, and forbids all else.
func readThroughCluster(t *testing.T, answers map[string]string, args string) (string, error) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		body, ok := answers[r.URL.EscapedPath()]
		if ok && body == "" {
			w.WriteHeader(http.StatusNotFound)
			body = `{"code":404,"message":"there is none"}`
		}
		if !ok || strings.Contains(r.URL.Path, "/proxy/") && r.Header.Get(v1.TokenHeader) != "secret" {
			w.WriteHeader(http.StatusForbidden)
			body = `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Forbidden","code":403,"message":"no\u001b[2J"}`
		}
		_, _ = io.WriteString(w, body)
	}))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "kubeconfig")
	text := fmt.Sprintf(`{current-context: c, contexts: [{name: c, context: {cluster: c, user: u, namespace: team}}],
  clusters: [{name: c, cluster: {server: %q, insecure-skip-tls-verify: true}}], users: [{name: u, user: {token: secret}}]}`, server.URL)
	if err := os.WriteFile(file, []byte("---\n"+text), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"ALLOT_SERVER", "ALLOT_TOKEN", "ALLOT_NAMESPACE"} {
		t.Setenv(name, "")
	}
	t.Setenv("KUBECONFIG", file)
	var out strings.Builder
	root := newRoot()
	root.SetArgs(strings.Fields(args))
	root.SetOut(&out)
	root.SetErr(&out)
	err := root.ExecuteContext(t.Context())
	return strings.Join(strings.Fields(out.String()), " "), err
}

func TestReadersFindTheLeaderAndKeepNamesPlain(t *testing.T) {
	const api = "/api/v1/namespaces/allot/pods/https:allot-1:9080/proxy/api/v1/"
	queue := `{"path":"root.a","used":{"vcore":1500},"max":{"vcore":4000},"configuredMax":{"*":"50%"}}`
	why := `{"summary":"It waits.","forecast":{"place":2,"inLine":5,"unknown":"Paused","because":"it is paused"},"blocks":[{"pods":2,"reason":{"kind":"QueueMax"},"resource":"vcore","scope":"in root.a","remedy":"Free 1.",
		"holders":[{"namespace":"team","application":"big\u001b[2J","amount":3000}]}]}`
	answers := map[string]string{
		"/apis/coordination.k8s.io/v1/namespaces/allot/leases/allot": `{"spec":{"holderIdentity":"allot-1_x7"}}`,

		api + "queues":            `{"total":1,"items":[` + queue + `]}`,
		api + "queues/root.a":     queue,
		api + "queues/root.a/why": why,
		api + "applications":      `{"total":1,"items":[{"namespace":"team","id":"a\u001b[2J\tb","user":"ann","workload":{"kind":"Job","name":"etl"}}]}`,
		api + "namespaces/team/applications/a%1B%5B2J%09b": `{"workload":{"kind":"Job","name":"etl"}}`,
		api + "evictions":                                `{"total":1,"items":[{"pod":{"namespace":"team","name":"victim-0","application":"etl"},"queue":"root.a","node":"n1","reason":{"kind":"Preempted"}}]}`,
		api + "nodes/n1":                                 `{"name":"n1","trouble":"Unreachable","capacity":{"vcore":8000},"used":{"vcore":13000},"leaving":{"vcore":8000},"promised":{"vcore":5000}}`,
		api + "nodes/n1/pods":                            `{"items":[],"hidden":{"pods":2,"used":{"vcore":8000}}}`,
		api + "queues/root.p":                            `{"depth":1,"used":{"vcore":6000},"guarantee":{"vcore":4000},"max":{"vcore":8000},"configuredGuarantee":{"*":"60%"},"pools":{"gpu":{"closed":true}}}`,
		api + "namespaces/team/applications/a%2Fb/why":   why,
		api + "namespaces/other/controllers/Job/etl/why": why,
		api + "namespaces/team/pods/etl/why":             "",
		api + "namespaces/team/applications/etl/why":     why,
		api + "reservations":                             `{"items":[{"queue":"root.a","members":2,"quota":"root","room":{"vcore":4000},"idle":{"vcore":1000}}]}`,
		api + "windows":                                  `{"total":1,"items":[{"name":"fix","state":"Open","start":"2027-03-13T07:00:00Z","end":"2027-03-13T11:00:00Z","evicts":true,"nodes":8,"others":3}]}`,
		api + "queues/root.b":                            "",
		api + "namespaces/team/pods":                     `{"items":[{"name":"etl-0","controller":{"kind":"Job","name":"etl"}}]}`,
		"/api/v1/namespaces/team/pods/mine": `{"metadata":{"name":"mine"},"status":{"conditions":[
			{"type":"PodScheduled","status":"False","reason":"UserLimit","message":"Needs 2 vcore."}]}}`,
	}
	for args, want := range map[string]string{
		"get queues":                     "root.a 1.5/-/4",
		"get q root.a -o yaml":           "path: root.a",
		"get queues -o json":             `"items": [ { "path": "root.a"`,
		"get apps -A":                    "team a�[2J�b",
		"get reservations":               "<hidden> root.a 2 quota of root 1/4",
		"windows":                        "fix maintenance Open 2027-03-13T07:00:00Z 2027-03-13T11:00:00Z false true 8 3",
		"get reservation x":              "reservations have no names",
		"why app etl":                    "Place in line: 2 of 5 Likely start: unknown, because it is paused",
		"get apps -o wide":               "ann",
		"describe queue/root.a":          "vcore 1.5 0 <none> 4 (50%)",
		"why app a/b":                    "Holders: in root.a 3 vcore team/big�[2J",
		"why job/etl -n other":           "Remedy: Free 1.",
		"why mine":                       "Pod mine waits. Needs 2 vcore. Reason: UserLimit",
		"__complete get queue roo":       "root.a :4",
		"get nodes":                      "and through the API server's proxy: no�[2J",
		"get":                            "Error: name a kind",
		"get queue root.b root.a":        "root.a 1.5/-/4",
		"get queue/root.a node/n":        "with one kind",
		"get app x -A":                   "use -n in place of -A",
		"describe queues":                "Name: root.a",
		"why":                            "Error: name one pod",
		"why root.a":                     "Remedy: Free 1.",
		"why etl":                        "Remedy: Free 1.",
		"why mine -s nowhere":            "Pod mine waits.",
		"why theirs":                     "The pod itself was not read either",
		"__complete why et":              "etl-0 :4",
		"__complete why job/e":           "job/etl :4",
		"__complete get apps -n te":      "team :4",
		"__complete get apps --queue r":  "root.a :4",
		"__complete get apps --context=": "c :4",
		"get things":                     `Error: "things" is not a kind here`,
		"get nodes --state x":            "Error: --state filters a list of apps",
		"get evictions -A":               "team victim-0 etl root.a n1 Preempted Evicted",
		"get eviction x":                 "evictions have no names",
		"get job etl -o wide":            "Job/etl",
		"describe sparkapp/etl":          "Workload: Job/etl",
		"describe node n1":               "Used: vcore=13 Leaving: vcore=8 Promised: vcore=5",
		"get node n1":                    "Unreachable 8+5/8",
		"describe no/n1":                 "you may not see: 2, with vcore=8",
		"describe queue root.p":          "IN ALL POOLS USED PENDING GUARANTEE MAX vcore 6 0 4 8 IN POOL gpu: closed to this queue",
		"get queue root.p":               "borrowing vcore",
		"get nodes -o xml":               "use one of json, yaml, wide",
		"get nodes -s nowhere":           "is not an address",
	} {
		if got, _ := readThroughCluster(t, answers, args); !strings.Contains(got, want) || strings.Contains(got, "\x1b") {
			t.Errorf("allot %s printed %q, want %q in it", args, got, want)
		}
	}
}

func TestAWatchPrintsOnlyChangesAndOutlastsAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		var out strings.Builder
		polls := []string{"a=7 b=0", "a=7 b=0", "", "", "a=7 b=1", "b=1"}
		err := new(getFlags).follow(ctx, &out, &out, func() (listing, error) {
			if len(polls) == 0 {
				stop()
				return listing{}, ctx.Err()
			}
			found := listing{table: show.Page{{"NAME", "PODS", "AGE"}}}
			for item := range strings.FieldsSeq(polls[0]) {
				name, pods, _ := strings.Cut(item, "=")
				found.items, found.subjects = append(found.items, item), append(found.subjects, subject{name: name})
				found.table = append(found.table, []string{name, pods, fmt.Sprint(7-len(polls), "s")})
			}
			polls = polls[1:]
			if found.items == nil {
				return found, io.EOF
			}
			return found, nil
		})
		want := `NAME   PODS   AGE
a      7      1s
b      0      1s
Trying again every second: EOF
The scheduler answers again.
b      1      5s
a is no longer listed.
`
		if err != nil || out.String() != want {
			t.Errorf("got %q and %v, want %q", out.String(), err, want)
		}
	})
}
