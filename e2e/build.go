//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

const kubernetesVersion = "v1.37.2"

// stagingModule finds the modules that Kubernetes keeps in its own tree, and publishes under v0 versions.
var stagingModule = regexp.MustCompile(`(?m)^\s*(k8s\.io/\S+) => \./staging/`)

// controlPlane returns a folder with etcd, kube-apiserver and kube-controller-manager.
var controlPlane = sync.OnceValues(func() (string, error) {
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		return filepath.Abs(dir)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "allot", "control-plane-"+kubernetesVersion)
	if exists(dir) {
		return dir, nil
	}
	fmt.Fprintf(os.Stderr, "Building etcd, kube-apiserver and kube-controller-manager into %s. This takes minutes, once.\n", dir)
	return dir, buildControlPlane(dir)
})

// buildControlPlane makes the folder appear whole or not at all, so that an interrupted or concurrent build is harmless.
func buildControlPlane(dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return err
	}
	module, err := os.MkdirTemp(filepath.Dir(dir), "build-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(module) }()
	if err := writeModule(module); err != nil {
		return err
	}
	parts := strings.Split(strings.TrimPrefix(kubernetesVersion, "v"), ".")
	stamp := fmt.Sprintf("-ldflags=-s -X %[1]s.gitVersion=%[2]s -X %[1]s.gitMajor=%[3]s -X %[1]s.gitMinor=%[4]s",
		"k8s.io/component-base/version", kubernetesVersion, parts[0], parts[1])
	for _, program := range [][2]string{
		{"kube-apiserver", "k8s.io/kubernetes/cmd/kube-apiserver"},
		{"kube-controller-manager", "k8s.io/kubernetes/cmd/kube-controller-manager"},
		{"etcd", "go.etcd.io/etcd/server/v3"},
	} {
		if _, err := runGo(module, "build", "-mod=mod", "-buildvcs=false", stamp, "-o", filepath.Join("bin", program[0]), program[1]); err != nil {
			return err
		}
	}
	if err := os.Rename(filepath.Join(module, "bin"), dir); err != nil && !exists(dir) {
		return err
	}
	return nil
}

// writeModule writes a go.mod in which Kubernetes' programs can be built.
func writeModule(dir string) error {
	if _, err := runGo(dir, "mod", "init", "controlplane"); err != nil {
		return err
	}
	kubernetes := "k8s.io/kubernetes@" + kubernetesVersion
	answer, err := runGo(dir, "mod", "download", "-json", kubernetes)
	if err != nil {
		return err
	}
	var downloaded struct{ GoMod string }
	if err := json.Unmarshal(answer, &downloaded); err != nil {
		return err
	}
	upstream, err := os.ReadFile(downloaded.GoMod)
	if err != nil {
		return err
	}
	edit := []string{"mod", "edit", "-require=" + kubernetes}
	for _, match := range stagingModule.FindAllSubmatch(upstream, -1) {
		edit = append(edit, fmt.Sprintf("-replace=%[1]s=%[1]s@v0%[2]s", match[1], strings.TrimPrefix(kubernetesVersion, "v1")))
	}
	_, err = runGo(dir, edit...)
	return err
}

// BuildAllot builds the program for a test and its subtests, and returns its path. E2E_ALLOT names one to test instead.
func BuildAllot(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("E2E_ALLOT"); path != "" {
		return path
	}
	path := filepath.Join(t.TempDir(), "allot")
	if _, err := runGo("", "build", "-o", path, "github.com/allot-scheduler/allot/cmd/allot"); err != nil {
		t.Fatal(err)
	}
	return path
}

func runGo(dir string, args ...string) ([]byte, error) {
	var complaints strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	cmd.Stderr = &complaints
	cmd.Env = append(cmd.Environ(), "GOWORK=off")
	dieWithParent(cmd)
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w\n%s%s", strings.Join(args, " "), err, output, &complaints)
	}
	return output, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
