package translate

import (
	"fmt"
	"testing"

	v1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestRunsOfOneWorkloadAreAlike(t *testing.T) {
	ownedBy := func(kind, name string) string {
		return fmt.Sprintf("name: p, ownerReferences: [{kind: %s, name: %s, uid: u, controller: true}]", kind, name)
	}
	for _, c := range []struct{ metadata, image, want string }{
		{ownedBy("Job", "gpt2-train-28391040"), "torch:2.1", "gpt2-train torch ends"},
		{ownedBy("Job", "nightly-report-bcdfg"), "localhost:5000/etl", "nightly-report localhost:5000/etl ends"},
		{ownedBy("Job", "s-workers-0") + ", labels: {jobset.sigs.k8s.io/jobset-name: sweep-7}", "a/b:1@sha256:00", "sweep a/b ends"},
		{"name: pi-1-driver, labels: {spark-app-name: spark-pi}", "spark", "spark-pi spark ends"},
		{"name: once-x7k2p, generateName: once-", "", "once  ends"},
		{ownedBy("ReplicaSet", "api-7d9f8c"), "api", "api api endless"},
		{ownedBy("StatefulSet", "db"), "db", "db db endless"},
		{ownedBy("DaemonSet", "logs"), "logs", "logs logs endless"},
	} {
		var pod v1.Pod
		manifest := fmt.Sprintf("metadata: {%s}\nspec: {schedulerName: allot, containers: [{image: %q}]}", c.metadata, c.image)
		if err := yaml.Unmarshal([]byte(manifest), &pod); err != nil {
			t.Fatal(err)
		}
		spec := New([]string{"allot"}, ByController).Pod(&pod)
		ending := "ends"
		if spec.Endless {
			ending = "endless"
		}
		if got := spec.Likeness.Name + " " + spec.Likeness.Image + " " + ending; got != c.want {
			t.Errorf("%s: got %q, want %q", c.metadata, got, c.want)
		}
	}
}
