//go:build e2e

package e2e

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/allot-scheduler/allot/internal/scenario"
)

const loopback = "127.0.0.1"

// auditPolicy logs what service accounts ask, and nothing of the administrator's.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules: [{level: Metadata, userGroups: ["system:serviceaccounts"]}]
`

var (
	errServerEnded = errors.New("a server ended")

	// starting admits few clusters at a time, since a start takes seconds of CPU from the scenarios under way.
	starting = make(chan struct{}, max(runtime.GOMAXPROCS(0)/2, 1))

	// credentials are the same for all clusters of a run, because keys are slow to make.
	credentials = sync.OnceValues(func() (map[string][]byte, error) {
		certificate, key, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
		if err != nil {
			return nil, err
		}
		signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
		return map[string][]byte{"tls.crt": certificate, "tls.key": key, "signing.key": signingKey, "audit.yaml": []byte(auditPolicy)}, err
	})
)

// Cluster is an etcd and a kube-apiserver on loopback, with no controller and no kubelet.
type Cluster struct {
	// Config and the file at Kubeconfig are an administrator's. Config and Client have no rate limit.
	Config     *rest.Config
	Kubeconfig string
	Client     kubernetes.Interface

	t               testing.TB
	programs, dir   string
	etcdURL, port   string
	serverFlags     []string
	etcd, apiServer *Process
	logged          sync.Map
	auditEnd        int // of the part of the audit log in which nothing may be forbidden; 0 for all of it
}

// StartCluster returns a fresh cluster that is ready, and ends with the test. The flags are added to the API server's.
func StartCluster(t testing.TB, serverFlags ...string) *Cluster {
	t.Helper()
	programs, err := controlPlane()
	if err != nil {
		t.Fatal(err)
	}
	starting <- struct{}{}
	defer func() { <-starting }()
	// Another program may take a free port before our server does, which then ends.
	for attempts := 3; ; attempts-- {
		c := &Cluster{t: t, programs: programs, dir: t.TempDir(), serverFlags: serverFlags}
		t.Cleanup(c.stop)
		err := c.start()
		if err == nil {
			return c
		}
		c.stop()
		if attempts == 1 || !errors.Is(err, errServerEnded) {
			t.Fatalf("start a cluster: %v\netcd:\n%s\nkube-apiserver:\n%s", err, tail(c.logPath("etcd")), tail(c.logPath("kube-apiserver")))
		}
	}
}

func (c *Cluster) start() error {
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	c.etcdURL = "http://" + net.JoinHostPort(loopback, ports[0])
	c.port = ports[1]
	if err := c.configure(); err != nil {
		return err
	}
	peerURL := "http://" + net.JoinHostPort(loopback, ports[2])
	c.etcd, err = c.startServer("etcd",
		"--data-dir=data", "--unsafe-no-fsync", "--heartbeat-interval=10", "--election-timeout=100",
		"--listen-client-urls="+c.etcdURL, "--advertise-client-urls="+c.etcdURL,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL)
	if err != nil {
		return err
	}
	return c.StartAPIServer()
}

// configure writes the servers' files and the kubeconfig, and makes the client.
func (c *Cluster) configure() error {
	files, err := credentials()
	if err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(c.dir, name), content, 0o600); err != nil {
			return err
		}
	}
	token := rand.Text()
	if err := os.WriteFile(filepath.Join(c.dir, "tokens.csv"), fmt.Appendf(nil, "%s,admin,1,system:masters\n", token), 0o600); err != nil {
		return err
	}
	kubeconfig := clientcmdapi.NewConfig()
	kubeconfig.Clusters["e2e"] = &clientcmdapi.Cluster{Server: "https://" + net.JoinHostPort(loopback, c.port), CertificateAuthorityData: files["tls.crt"]}
	kubeconfig.AuthInfos["admin"] = &clientcmdapi.AuthInfo{Token: token}
	kubeconfig.Contexts["e2e"] = &clientcmdapi.Context{Cluster: "e2e", AuthInfo: "admin"}
	kubeconfig.CurrentContext = "e2e"
	c.Kubeconfig = filepath.Join(c.dir, "kubeconfig")
	if err := clientcmd.WriteToFile(*kubeconfig, c.Kubeconfig); err != nil {
		return err
	}
	c.Config, err = clientcmd.NewDefaultClientConfig(*kubeconfig, nil).ClientConfig()
	if err != nil {
		return err
	}
	c.Config.QPS = -1
	c.Client, err = kubernetes.NewForConfig(c.Config)
	return err
}

// StartAPIServer starts the API server again after [Cluster.KillAPIServer], and waits until it is ready.
func (c *Cluster) StartAPIServer() (err error) {
	flags := []string{
		"--bind-address=" + loopback, "--advertise-address=" + loopback, "--secure-port=" + c.port, "--etcd-servers=" + c.etcdURL,
		"--tls-cert-file=tls.crt", "--tls-private-key-file=tls.key", "--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
		"--service-account-issuer=e2e", "--service-account-key-file=signing.key", "--service-account-signing-key-file=signing.key",
		"--service-cluster-ip-range=127.1.0.0/24", "--endpoint-reconciler-type=none",
		"--audit-policy-file=audit.yaml", "--audit-log-path=" + c.logPath("audit"),
		// These two wait for controllers: one for service accounts, and one to lift the taint of a new node.
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
	}
	c.apiServer, err = c.startServer("kube-apiserver", append(flags, c.serverFlags...)...)
	if err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(c.t.Context(), 100*time.Millisecond, 2*time.Minute, false, func(ctx context.Context) (bool, error) {
		if c.etcd.ended() || c.apiServer.ended() {
			return false, errServerEnded
		}
		if c.Client.CoreV1().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error() != nil {
			return false, nil
		}
		_, err := c.Client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{})
		return err == nil, nil
	})
}

// KillAPIServer ends the API server without warning. Its data stays.
func (c *Cluster) KillAPIServer() { c.apiServer.Kill() }

func (c *Cluster) startServer(name string, args ...string) (*Process, error) {
	cmd := exec.Command(filepath.Join(c.programs, name), args...)
	cmd.Dir = c.dir
	// Much of a server's start is garbage collection.
	cmd.Env = append(cmd.Environ(), "GOGC=300")
	return startProcess(cmd, c.logPath(name))
}

func (c *Cluster) stop() {
	c.apiServer.Kill()
	c.etcd.Kill()
}

func (c *Cluster) logPath(name string) string { return filepath.Join(c.dir, name+".log") }

// Start runs a program with KUBECONFIG and NAMESPACE set for this cluster. It is killed when the test ends, and if
// the test has failed, the end of the log that all runs of the program share is shown.
func (c *Cluster) Start(program string, args ...string) (*Process, error) {
	name := filepath.Base(program)
	cmd := exec.Command(program, args...)
	// Where the tests run in a pod, the program must not find that pod's cluster.
	cmd.Env = append(cmd.Environ(), "KUBECONFIG="+c.Kubeconfig, "NAMESPACE="+scenario.Namespace, "ALLOT_NAMESPACE=", "KUBERNETES_SERVICE_HOST=")
	p, err := startProcess(cmd, c.logPath(name))
	if err != nil {
		return nil, err
	}
	_, again := c.logged.LoadOrStore(name, true)
	c.t.Cleanup(func() {
		p.Kill()
		if c.t.Failed() && !again {
			c.t.Logf("the log of %s:\n%s", name, tail(c.logPath(name)))
		}
	})
	return p, nil
}

// RunControllers runs kube-controller-manager until the context ends. The controllers that judge nodes stay off, since no node has a machine.
func (c *Cluster) RunControllers(ctx context.Context) error {
	p, err := c.Start(filepath.Join(c.programs, "kube-controller-manager"), "--kubeconfig="+c.Kubeconfig, "--secure-port=0",
		"--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=500", "--controllers=job,cronjob,deployment,replicaset,statefulset,garbagecollector,resource-claim-controller")
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, p.Kill)()
	return p.Wait()
}

// Stage lets a scenario play on this cluster, with a program as its scheduler.
func (c *Cluster) Stage(program string, args ...string) scenario.Stage {
	return scenario.Stage{Config: c.Config, Controllers: c.RunControllers, Scheduler: scenario.SchedulerFunc(func(ctx context.Context) error {
		p, err := c.Start(program, args...)
		if err != nil {
			return err
		}
		defer context.AfterFunc(ctx, p.Kill)()
		return p.Wait()
	})}
}

// freePorts keeps all ports open until it has the last, so that they differ.
func freePorts(n int) ([]string, error) {
	ports := make([]string, n)
	for i := range ports {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		ports[i] = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}
