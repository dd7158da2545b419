//go:build e2e

package e2e

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func renderChart(t *testing.T, namespace string, args ...string) ([]byte, error) {
	return runHelm(t, "", append([]string{"template", "allot", chartDir, "--namespace", namespace}, args...)...)
}

func byKindAndName(objects []*unstructured.Unstructured) map[string]map[string]any {
	found := map[string]map[string]any{}
	for _, object := range objects {
		found[object.GetKind()+"/"+object.GetName()] = object.Object
	}
	return found
}

func TestChartGivesTheManifests(t *testing.T) {
	for namespace, args := range map[string][]string{"allot": nil, "yunikorn": {"--values", chartDir + "/values-yunikorn.yaml"}} {
		rendered := must(renderChart(t, namespace, args...))(t)
		kept := byKindAndName(manifests(t, namespace+".yaml"))
		delete(kept, "Namespace/allot")
		if diff := cmp.Diff(kept, byKindAndName(decodeObjects(t, rendered))); diff != "" {
			t.Errorf("run deploy/manifests/render:\n%s", diff)
		}
		if !bytes.Equal(rendered, must(renderChart(t, namespace, args...))(t)) {
			t.Error("two renderings differ")
		}
	}
}

func TestChartRefusesBadValues(t *testing.T) {
	for value, want := range map[string]string{
		"schedulerName=allot":                           "schedulerName",
		"scheduler.groupPodsBy=job":                     "groupPodsBy",
		"scheduler.daemonSetNamespaces={*}":             "daemonSetNamespaces",
		"admission.routeNamespaces=null":                "routeNamespaces",
		"queues.partitions=x":                           "queues",
		"schedulerNames={default-scheduler}":            "allot's own pods",
		"admission.hostNetwork=true":                    "the kubelet's",
		"scheduler.insecure=true,scheduler.tlsSecret=s": "no effect",
	} {
		wantRefusal(t, value, errorOf(renderChart(t, "allot", "--set", value)), want)
	}
}

func TestChartCarriesFilesUnchanged(t *testing.T) {
	queues := "\ufeff# é {{ .Values }} <&>\r\npartitions:\r\n\t- \"a\": 10000000  \r\n"
	path := t.TempDir() + "/queues.yaml"
	succeed(t, os.WriteFile(path, []byte(queues), 0o600))
	objects := byKindAndName(decodeObjects(t, must(renderChart(t, "allot", "--set-file", "queues="+path,
		"--set", "monitoring.dashboard=true,monitoring.alerts=true"))(t)))
	var alerts map[string]any
	succeed(t, yaml.Unmarshal(must(os.ReadFile(chartDir+"/monitoring/alerts.yaml"))(t), &alerts))
	for _, c := range []struct{ got, want any }{
		{objects["ConfigMap/allot"]["data"], map[string]any{"queues.yaml": queues}},
		{objects["ConfigMap/allot-dashboard"]["data"], map[string]any{"allot.json": string(must(os.ReadFile(chartDir + "/monitoring/dashboard.json"))(t))}},
		{objects["PrometheusRule/allot"]["spec"], alerts},
	} {
		if diff := cmp.Diff(c.want, c.got); diff != "" {
			t.Error(diff)
		}
	}
}

// TestChartOptions has the API server judge, strictly, all objects whose kind it knows, and the programs their arguments.
func TestChartOptions(t *testing.T) {
	cluster := StartCluster(t)
	allot := BuildAllot(t)
	for _, values := range []string{
		"admission.enabled=false,flowSchema=false,scheduler.demandPods=false,scheduler.insecure=true,priorityClassName=mine",
		"admission.certManager=true,admission.hostNetwork=true,admission.port=9443,admission.trustedGroups={o'brien},admission.trustedUsers={a\\,b}",
		"scheduler.daemonSetNamespaces={monitoring,gpu-operator},scheduler.tlsSecret=tls,scheduler.ldapSecret=ldap,nodeSelector.pool=system,tolerations[0].operator=Exists,imagePullSecrets[0].name=pull," +
			"podAnnotations.a=b,podSecurityContext.runAsUser=null,image.digest=sha256:" + strings.Repeat("0", 64) + "," +
			"monitoring.serviceMonitor=true,monitoring.alerts=true,monitoring.dashboard=true,monitoring.labels.release=prometheus",
	} {
		const namespace = "007" // YAML would make a number of it
		objects := slices.DeleteFunc(decodeObjects(t, must(renderChart(t, namespace, "--set", values))(t)), func(object *unstructured.Unstructured) bool {
			return slices.Contains([]string{"cert-manager.io", "monitoring.coreos.com"}, object.GroupVersionKind().Group)
		})
		cluster.install(t, namespace, objects)
		for _, deployment := range must(cluster.Client.AppsV1().Deployments(namespace).List(t.Context(), metav1.ListOptions{}))(t).Items {
			runOutside(t, allot, append(deployment.Spec.Template.Spec.Containers[0].Args, "--help")...)
		}
	}
}
