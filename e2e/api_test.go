//go:build e2e

package e2e

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	apiv1 "github.com/allot-scheduler/allot/internal/api/v1"
)

// addTenant makes a namespace with two pods and an account that may list them, and returns its token and the pods' UIDs.
// The account may also list nodes and get any URL, so that every route that has pods answers it.
func addTenant(t *testing.T, cluster *Cluster, name string) (token string, uids []string) {
	ctx := t.Context()
	create := metav1.CreateOptions{}
	meta := metav1.ObjectMeta{Name: name}
	core := cluster.Client.CoreV1()
	rbac := cluster.Client.RbacV1()
	subjects := []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: name, Name: name}}
	list := func(resource string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{resource}, Verbs: []string{"get", "list"}}
	}
	must(core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: meta}, create))(t)
	must(core.ServiceAccounts(name).Create(ctx, &corev1.ServiceAccount{ObjectMeta: meta}, create))(t)
	must(rbac.Roles(name).Create(ctx, &rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{list("pods")}}, create))(t)
	must(rbac.RoleBindings(name).Create(ctx, &rbacv1.RoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name}}, create))(t)
	rules := []rbacv1.PolicyRule{list("nodes"), {NonResourceURLs: []string{"*"}, Verbs: []string{"get"}}}
	must(rbac.ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: rules}, create))(t)
	must(rbac.ClusterRoleBindings().Create(ctx,
		&rbacv1.ClusterRoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name}}, create))(t)
	for suffix, cpu := range map[string]string{"-runs": "1", "-waits": "4"} {
		pod := must(core.Pods(name).Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name + suffix, Labels: map[string]string{"applicationId": name + "-job", "queue": "root.shared"}},
			Spec: corev1.PodSpec{SchedulerName: "allot", Containers: []corev1.Container{{
				Name: "main", Image: "none", Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse(cpu)}},
			}}},
		}, create))(t)
		uids = append(uids, string(pod.UID))
	}
	return must(core.ServiceAccounts(name).CreateToken(ctx, name, &authenticationv1.TokenRequest{}, create))(t).Status.Token, uids
}

// addSharedQueue makes a queue of three cores, and a node that has more.
func addSharedQueue(t *testing.T, cluster *Cluster, namespace string) {
	core := cluster.Client.CoreV1()
	must(core.ConfigMaps(namespace).Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "allot"}, Data: map[string]string{
		"queues.yaml": `partitions: [{queues: [{name: shared, submitacl: "*", resources: {max: {vcore: 3}}, limits: [{groups: [nobody], maxapplications: 9}]}]}]`,
	}}, metav1.CreateOptions{}))(t)
	room := corev1.ResourceList{"cpu": resource.MustParse("8"), "pods": resource.MustParse("10")}
	must(core.Nodes().Create(t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "node"}, Status: corev1.NodeStatus{Capacity: room, Allocatable: room},
	}, metav1.CreateOptions{}))(t)
}

func everyPath(t *testing.T, tenant string) []string {
	var document struct{ Paths map[string]any }
	if err := json.Unmarshal(apiv1.OpenAPI, &document); err != nil {
		t.Fatal(err)
	}
	paths := strings.Fields(`/metrics /debug/stack /debug/fullstatedump @clusters @config @metrics @partitions @history/apps @history/containers
		@scheduler/healthcheck @scheduler/node-utilizations @events/batch @events/stream?count=1000 %placementrules %queues %queue/{path}
		%queue/{path}/applications %queue/{path}/applications/active %applications/active %applications/rejected %applications/completed
		%application/{id} %queue/{path}/application/{id} %nodes %node/node %usage/users %usage/user/nobody %usage/groups %usage/group/nobody`)
	for path := range document.Paths {
		paths = append(paths, path)
	}
	fill := strings.NewReplacer("@", "/ws/v1/", "%", "/ws/v1/partition/default/", "{path}", "root.shared", "{id}", tenant+"-job", "{namespace}", tenant,
		"nodes/{name}", "nodes/node", "users/{name}", "users/nobody", "{kind}", "Job", "{name}", tenant+"-waits")
	for i, path := range paths {
		paths[i] = fill.Replace(path)
	}
	return paths
}

func TestTenantsSeeOnlyTheirOwnPods(t *testing.T) {
	cluster := StartCluster(t)
	address := loopback + ":" + must(freePorts(1))(t)[0]
	addSharedQueue(t, cluster, "default")
	tokens := map[string]string{}
	secrets := map[string][]string{}
	for _, tenant := range []string{"amber", "violet"} {
		tokens[tenant], secrets[tenant] = addTenant(t, cluster, tenant)
		secrets[tenant] = append(secrets[tenant], tenant)
	}
	must(cluster.Start(BuildAllot(t), "run", "--namespace", "default", "--listen", address, "--secure"))(t)

	// The certificate is self-signed. The time-out ends a stream.
	client := &http.Client{Timeout: 3 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	get := func(token, path string) (int, string) {
		request := must(http.NewRequest(http.MethodGet, "https://"+address+path, nil))(t)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := client.Do(request)
		if err != nil {
			return 0, err.Error()
		}
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(body)
	}
	var last string
	if err := wait.PollUntilContextTimeout(t.Context(), 200*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		_, last = get(cluster.Config.BearerToken, "/api/v1/queues/root.shared/why")
		return strings.Contains(last, `"application":"amber-job","queue"`) && strings.Contains(last, `"application":"violet-job","queue"`), nil
	}); err != nil {
		t.Fatalf("an administrator never saw both tenants hold the queue: %s", last)
	}
	for tenant, other := range map[string]string{"amber": "violet", "violet": "amber"} {
		own := 0
		for _, path := range append(everyPath(t, tenant), everyPath(t, other)...) {
			status, body := get(tokens[tenant], path)
			if status != http.StatusOK && status != http.StatusForbidden && status != http.StatusNotFound || status == http.StatusOK && strings.Contains(path, other) {
				t.Errorf("%s at %s: %d %s", tenant, path, status, body)
			}
			for _, secret := range secrets[other] {
				if strings.Contains(body, secret) && !strings.Contains(path, secret) {
					t.Errorf("%s sees %s at %s: %s", tenant, secret, path, body)
				}
			}
			if strings.Contains(body, tenant+"-job") {
				own++
			} else if strings.Contains(path, "/events/") {
				t.Errorf("%s sees none of its own at %s: %s", tenant, path, body)
			}
		}
		if own < 20 {
			t.Errorf("%s sees its own application in only %d answers", tenant, own)
		}
	}
	for _, path := range everyPath(t, "amber") {
		if status, _ := get("wrong", path); status != http.StatusUnauthorized {
			t.Errorf("a wrong token at %s: %d", path, status)
		}
	}
	if status, _ := get("", "/readyz"); status != http.StatusOK {
		t.Errorf("/readyz without a token: %d", status)
	}
}
