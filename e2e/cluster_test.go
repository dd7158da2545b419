//go:build e2e

package e2e

import (
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

func TestConformanceOfRealServer(t *testing.T) {
	cluster := StartCluster(t)
	eachCheck(t, func(t *testing.T, check func(*testing.T, *rest.Config)) { check(t, cluster.Config) })
}

func TestClusterRestartsAndLeavesNoProcess(t *testing.T) {
	var children []*Process
	t.Run("life", func(t *testing.T) {
		c := StartCluster(t)
		child, err := c.Start("sleep", "600")
		succeed(t, err)
		children = append(children, child, c.etcd, c.apiServer)
		nodes := c.Client.CoreV1().Nodes()
		_, err = nodes.Create(t.Context(), &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: "kept"}}, metav1.CreateOptions{})
		succeed(t, err)

		c.KillAPIServer()
		if _, err := nodes.Get(t.Context(), "kept", metav1.GetOptions{}); err == nil {
			t.Error("a killed API server answers")
		}
		succeed(t, c.StartAPIServer())
		children = append(children, c.apiServer)
		_, err = nodes.Get(t.Context(), "kept", metav1.GetOptions{})
		succeed(t, err)
	})
	for _, child := range children {
		if !child.ended() {
			t.Errorf("%s outlives its test", child.cmd.Path)
		}
	}
}
