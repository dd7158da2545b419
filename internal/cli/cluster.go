package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// clusterFlags find the cluster as kubectl does, or from inside it.
type clusterFlags struct {
	kubeconfig, context, namespace string
}

func (f *clusterFlags) register(cmd *cobra.Command) {
	f.registerCluster(cmd)
	cmd.Flags().StringVarP(&f.namespace, "namespace", "n", "", "namespace of allot's ConfigMaps and Lease (default $ALLOT_NAMESPACE, $NAMESPACE, or the context's)")
}

// registerCluster leaves out --namespace, for a verb that reads nothing in one.
func (f *clusterFlags) registerCluster(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "kubeconfig file (default $KUBECONFIG, ~/.kube/config, or the pod's service account)")
	flags.StringVar(&f.context, "context", "", "context in the kubeconfig (default the current one)")
}

// connect returns the way to the cluster, and allot's namespace. It sends nothing.
func (f *clusterFlags) connect() (*rest.Config, string, error) {
	loader := f.loader()
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", fmt.Errorf("found no cluster: %s", f.tried())
	}
	if err != nil {
		return nil, "", fmt.Errorf("read the kubeconfig: %w", err)
	}
	if namespace := f.named(); namespace != "" {
		return config, namespace, nil
	}
	namespace, _, err := loader.Namespace()
	return config, namespace, err
}

// named returns the namespace that the user chose, if any.
func (f *clusterFlags) named() string {
	return cmp.Or(f.namespace, os.Getenv("ALLOT_NAMESPACE"), os.Getenv("NAMESPACE"))
}

func (f *clusterFlags) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	rules.WarnIfAllMissing = false
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: f.context})
}

// tried says where a cluster was looked for.
func (f *clusterFlags) tried() string {
	files := strings.Join(f.loader().ConfigAccess().GetLoadingPrecedence(), ", ")
	return "tried the kubeconfig " + files + ", and then a pod's service account. " +
		"Set --kubeconfig or KUBECONFIG, or try `allot demo`, which needs no cluster"
}
