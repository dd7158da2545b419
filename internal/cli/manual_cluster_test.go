package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/allot-scheduler/allot/internal/api"
	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/demo"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scenario"
	"github.com/allot-scheduler/allot/internal/scheduler"
)

const apiServerHost = "127.0.0.1:6443"

// storiesBegin is the time on every page's clock when its cluster starts.
var storiesBegin = time.Date(2027, time.March, 2, 9, 0, 0, 0, time.UTC)

// network answers a page's requests from memory. What a page has no cluster for, it refuses.
type network struct {
	apiServer http.RoundTripper
	scheduler chan http.Handler // has the handler once there is one
}

func (n *network) RoundTrip(request *http.Request) (*http.Response, error) {
	if n.apiServer == nil {
		return nil, errors.New("this page has no story in testdata/manual")
	}
	if request.URL.Host == apiServerHost {
		return n.apiServer.RoundTrip(request)
	}
	handler := <-n.scheduler
	n.scheduler <- handler
	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, request)
	return answer.Result(), nil
}

// schedule runs allot until the context ends. Every caller is the administrator otto.
func (n *network) schedule(ctx context.Context, cluster *rest.Config, namespace string) error {
	s, err := scheduler.New(scheduler.Options{Cluster: cluster, Namespace: namespace, SchedulerNames: []string{"allot"}, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	n.scheduler <- api.Handler(s, &api.Gate{
		Namespace: namespace,
		Authenticator: authenticator.RequestFunc(func(*http.Request) (*authenticator.Response, bool, error) {
			return &authenticator.Response{User: &user.DefaultInfo{Name: "otto"}}, true, nil
		}),
		Authorizer: authorizerfactory.NewAlwaysAllowAuthorizer(),
	}, api.Options{})
	var views sync.WaitGroup
	defer views.Wait()
	views.Go(func() { s.Views().Run(ctx) })
	return s.Run(ctx)
}

// onClusterOf calls follow with the cluster that a page speaks of: the demo if the page says to start that, or else
// that of the scenario with the page's name in testdata/manual, if there is one.
func onClusterOf(t *testing.T, p page, follow func(*testing.T)) {
	n := connectInMemory(t)
	if strings.Contains(p.prose, "`allot demo --listen 127.0.0.1:9080`") {
		inVirtualTime(t, func(t *testing.T) { n.playDemo(t, follow) })
		return
	}
	story, err := scenario.Load(filepath.Join("testdata/manual", strings.TrimSuffix(filepath.Base(p.path), ".md")+".yaml"))
	if errors.Is(err, fs.ErrNotExist) {
		follow(t)
		return
	}
	must(t, err)
	for _, b := range p.blocks {
		if b.file == "queues.yaml" {
			story.Queues = cmp.Or(story.Queues, b.text)
		}
	}
	inVirtualTime(t, func(t *testing.T) { n.playStory(t, story, follow) })
}

func connectInMemory(t *testing.T) *network {
	n := new(network)
	usual := http.DefaultTransport
	http.DefaultTransport = n
	t.Cleanup(func() { http.DefaultTransport = usual })

	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	text := "current-context: c\ncontexts: [{name: c, context: {cluster: c}}]\nclusters: [{name: c, cluster: {server: 'http://" + apiServerHost + "'}}]"
	must(t, os.WriteFile(kubeconfig, []byte(text), 0o600))
	t.Setenv("KUBECONFIG", kubeconfig)
	t.Setenv("ALLOT_SERVER", "http://127.0.0.1:9080")
	t.Setenv("ALLOT_NAMESPACE", scenario.Namespace)
	return n
}

func inVirtualTime(t *testing.T, test func(*testing.T)) {
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(2 * time.Minute) }) // An informer that is backing off stops only after its pause.
		time.Sleep(time.Until(storiesBegin))
		test(t)
	})
}

func (n *network) attach(cluster *rest.Config) {
	n.apiServer = cluster.Transport
	n.scheduler = make(chan http.Handler, 1)
}

func (n *network) playDemo(t *testing.T, follow func(*testing.T)) {
	queues := demo.Queues()
	loaded, err := config.Load(queues)
	must(t, err)
	play, err := demo.New(queues, loaded.Config)
	must(t, err)
	n.attach(play.Cluster())
	go func() { _ = play.Submit(t.Context()) }()
	go func() { _ = n.schedule(t.Context(), play.Cluster(), demo.Namespace) }()
	time.Sleep(20 * time.Second)
	follow(t)
}

// playStory follows the page once the story's expectation is met. A story has one, as its last step.
func (n *network) playStory(t *testing.T, story *scenario.Scenario, follow func(*testing.T)) {
	for _, step := range story.Steps {
		if step.Pods != nil {
			step.Pods.Spec.SchedulerName = "allot"
		}
	}
	cluster := mockcluster.New(story.MockOptions())
	n.attach(cluster.Config())
	stage := scenario.MockStage(cluster, func(ctx context.Context, cluster *rest.Config) error {
		return n.schedule(ctx, cluster, scenario.Namespace)
	})
	followed := 0
	stage.AfterExpect = func() error {
		followed++
		follow(t)
		return nil
	}
	must(t, story.Play(t.Context(), stage))
	if followed != 1 {
		t.Errorf("the story has %d expectations, and needs one", followed)
	}
}

// applyFile stands in for kubectl apply. A minute then passes, as it would for a reader.
func applyFile(t *testing.T, file string) (string, error) {
	text, err := os.ReadFile(file)
	must(t, err)
	client, err := dynamic.NewForConfig(&rest.Config{Host: "http://" + apiServerHost})
	must(t, err)
	var printed strings.Builder
	for manifest := range strings.SplitSeq(string(text), "\n---\n") {
		object := new(unstructured.Unstructured)
		must(t, yaml.Unmarshal([]byte(manifest), object))
		resource, singular := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		namespace := cmp.Or(object.GetNamespace(), metav1.NamespaceDefault)
		if _, err := client.Resource(resource).Namespace(namespace).Create(t.Context(), object, metav1.CreateOptions{}); err != nil {
			return "", err
		}
		fmt.Fprintf(&printed, "%s/%s created\n", singular.GroupResource(), object.GetName())
	}
	time.Sleep(time.Minute)
	return printed.String(), nil
}
