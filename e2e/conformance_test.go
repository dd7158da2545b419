package e2e

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

// conformance is what the mock and a real API server must both do. Each check has a namespace of its own.
var conformance = []struct {
	name  string
	check func(*probe)
}{
	{"pod-defaults", (*probe).podDefaults},
	{"pod-refusals", (*probe).podRefusals},
	{"binding", (*probe).binding},
	{"binding-refusals", (*probe).bindingRefusals},
	{"binding-policy", (*probe).bindingPolicy},
	{"graceful-deletion", (*probe).gracefulDeletion},
	{"eviction", (*probe).eviction},
	{"eviction-budgets", (*probe).evictionBudgets},
	{"resize", (*probe).resize},
	{"conflicts", (*probe).conflicts},
	{"status", (*probe).status},
	{"patches", (*probe).patches},
	{"apply", (*probe).applying},
	{"finalizers", (*probe).finalizers},
	{"selectors", (*probe).selectors},
	{"selecting-watch", (*probe).selectingWatch},
	{"initial-events", (*probe).initialEvents},
	{"events", (*probe).events},
	{"custom-resources", (*probe).customResources},
	{"discovery", (*probe).discovery},
}

var contentTypes = map[string]string{"json": runtime.ContentTypeJSON, "protobuf": runtime.ContentTypeProtobuf}

func TestConformanceOfMock(t *testing.T) {
	eachCheck(t, func(t *testing.T, check func(*testing.T, *rest.Config)) {
		synctest.Test(t, func(t *testing.T) { check(t, mockcluster.New(mockcluster.Options{}).Config()) })
	})
}

// eachCheck has run call every check, in both formats, on some cluster.
func eachCheck(t *testing.T, run func(*testing.T, func(*testing.T, *rest.Config))) {
	for _, c := range conformance {
		for format, contentType := range contentTypes {
			t.Run(c.name+"/"+format, func(t *testing.T) {
				run(t, func(t *testing.T, config *rest.Config) {
					config = rest.CopyConfig(config)
					config.ContentType = contentType
					config.WarningHandler = rest.NoWarnings{}
					c.check(newProbe(t, config, c.name+"-"+format))
				})
			})
		}
	}
}

// probe is one check under way. Objects outside of namespaces are named after the namespace.
type probe struct {
	*testing.T
	ctx       context.Context
	client    kubernetes.Interface
	dynamic   dynamic.Interface
	namespace string
	pods      corev1.PodInterface
}

func newProbe(t *testing.T, config *rest.Config, namespace string) *probe {
	client := kubernetes.NewForConfigOrDie(config)
	_, err := client.CoreV1().Namespaces().Create(t.Context(), &v1.Namespace{ObjectMeta: named(namespace)}, metav1.CreateOptions{})
	succeed(t, err)
	return &probe{t, t.Context(), client, dynamic.NewForConfigOrDie(config), namespace, client.CoreV1().Pods(namespace)}
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// errorOf drops a call's result.
func errorOf(_ any, err error) error { return err }

func (p *probe) ok(err error) {
	p.Helper()
	succeed(p.T, err)
}

func (p *probe) equal(what string, got, want any) {
	p.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		p.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (p *probe) refused(err error, code int32, part string) {
	p.Helper()
	var status apierrors.APIStatus
	if !errors.As(err, &status) || status.Status().Code != code || !strings.Contains(err.Error(), part) {
		p.Errorf("got %v (%+v), want %d with %q", err, status, code, part)
	}
}

// eventually allows for the caches through which a real server's admission sees the cluster.
func (p *probe) eventually(what string, done func() bool) {
	p.Helper()
	if wait.PollUntilContextTimeout(p.ctx, 50*time.Millisecond, 30*time.Second, true, func(context.Context) (bool, error) { return done(), nil }) != nil {
		p.Fatal("never: " + what)
	}
}

// parse reads YAML in which NAMESPACE stands for the probe's.
func parse[T any](p *probe, text string) *T {
	p.Helper()
	var object T
	p.ok(yaml.UnmarshalStrict([]byte(strings.ReplaceAll(text, "NAMESPACE", p.namespace)), &object))
	return &object
}

// newPod returns a pod with the label app=name, and the given fields of the spec.
func (p *probe) newPod(name, spec string) *v1.Pod {
	p.Helper()
	pod := &v1.Pod{ObjectMeta: named(name), Spec: *parse[v1.PodSpec](p, "{"+spec+"}")}
	pod.Labels = map[string]string{"app": name}
	if pod.Spec.Containers == nil {
		pod.Spec.Containers = []v1.Container{{Name: "main", Image: "none"}}
	}
	return pod
}

func (p *probe) addPod(name, spec string) *v1.Pod {
	p.Helper()
	pod, err := p.pods.Create(p.ctx, p.newPod(name, spec), metav1.CreateOptions{})
	p.ok(err)
	return pod
}

func (p *probe) getPod(name string) *v1.Pod {
	p.Helper()
	pod, err := p.pods.Get(p.ctx, name, metav1.GetOptions{})
	p.ok(err)
	return pod
}

func (p *probe) patchStatus(name, status string) *v1.Pod {
	p.Helper()
	pod, err := p.pods.Patch(p.ctx, name, types.StrategicMergePatchType, []byte(`{"status":`+status+`}`), metav1.PatchOptions{}, "status")
	p.ok(err)
	return pod
}

func (p *probe) gone(name string) {
	p.Helper()
	p.refused(errorOf(p.pods.Get(p.ctx, name, metav1.GetOptions{})), 404, "not found")
}

func (p *probe) watchPods(options metav1.ListOptions) watch.Interface {
	p.Helper()
	w, err := p.pods.Watch(p.ctx, options)
	p.ok(err)
	p.Cleanup(w.Stop)
	return w
}

// next returns the object of the next event, passing over the bookmarks that a real server sends at will.
func (p *probe) next(w watch.Interface, want watch.EventType, name string) metav1.Object {
	p.Helper()
	for timeout := time.After(30 * time.Second); ; {
		select {
		case event := <-w.ResultChan():
			if event.Type == watch.Bookmark && want != watch.Bookmark {
				continue
			}
			object, ok := event.Object.(metav1.Object)
			if !ok || event.Type != want || object.GetName() != name {
				p.Fatalf("got %s %v, want %s %s", event.Type, event.Object, want, name)
			}
			return object
		case <-timeout:
			p.Fatalf("no event, want %s %s", want, name)
		}
	}
}

// conditions maps each type to its status and reason.
func conditions(pod *v1.Pod) map[string]string {
	all := map[string]string{}
	for _, c := range pod.Status.Conditions {
		all[string(c.Type)] = strings.TrimSpace(string(c.Status) + " " + c.Reason)
	}
	return all
}
