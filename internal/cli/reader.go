package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/allot-scheduler/allot/internal/client"
	"github.com/allot-scheduler/allot/internal/text"
)

// readerFlags find a running scheduler for the verbs that ask it or give it orders.
type readerFlags struct {
	cluster                        clusterFlags
	server, token, home, authority string
	unverified, allNamespaces      bool
}

func (f *readerFlags) register(cmd *cobra.Command) {
	f.cluster.register(cmd)
	flags := cmd.Flags()
	flags.Lookup("namespace").Usage = "namespace of the applications and pods (default the context's)"
	flags.StringVarP(&f.server, "server", "s", os.Getenv("ALLOT_SERVER"), "the scheduler's URL, in place of finding it in the cluster; or set ALLOT_SERVER")
	flags.StringVar(&f.token, "token", "", "Kubernetes token to sign in with; or set ALLOT_TOKEN")
	flags.StringVar(&f.home, "allot-namespace", cmp.Or(os.Getenv("ALLOT_NAMESPACE"), "allot"), "namespace that the scheduler runs in; or set ALLOT_NAMESPACE")
	flags.StringVar(&f.authority, "certificate-authority", "", "file with the authority that signed the certificate of --server")
	flags.BoolVar(&f.unverified, "insecure-skip-tls-verify", false, "accept any certificate from --server")
	completeFlag(cmd, "context", f.contexts)
	completeFlag(cmd, "namespace", f.offer(subject{kind: "apps"}, func(s subject) string { return s.namespace }))
}

func (f *readerFlags) registerAllNamespaces(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "the applications of all namespaces that you may see")
}

// namespace is where the caller's own pods are, which need not be allot's.
func (f *readerFlags) namespace() (string, error) {
	if f.cluster.namespace != "" {
		return f.cluster.namespace, nil
	}
	namespace, _, err := f.cluster.loader().Namespace()
	if clientcmd.IsEmptyConfig(err) {
		return "default", nil
	}
	return namespace, err
}

func (f *readerFlags) bearer() string {
	return strings.TrimSpace(cmp.Or(f.token, os.Getenv("ALLOT_TOKEN")))
}

func (f *readerFlags) kubeConfig() (*rest.Config, error) {
	config, _, err := f.cluster.connect()
	if err == nil && f.bearer() != "" {
		config = rest.AnonymousClientConfig(config)
		config.BearerToken = f.bearer()
	}
	return config, err
}

// connect returns a client that lasts until the context ends. The kubeconfig's credentials never go to --server.
func (f *readerFlags) connect(ctx context.Context) (*client.Client, error) {
	if f.server != "" {
		return client.New(&rest.Config{
			Host: f.server, BearerToken: f.bearer(), TLSClientConfig: rest.TLSClientConfig{CAFile: f.authority, Insecure: f.unverified},
		})
	}
	config, err := f.kubeConfig()
	if err != nil {
		return nil, fmt.Errorf("%w. Or name the scheduler with --server", err)
	}
	return client.Leader(ctx, config, f.home)
}

// plainErrors keeps the names in a server's errors from steering the terminal.
func plainErrors(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := run(cmd, args); err != nil {
			return errors.New(text.Safe(err.Error()))
		}
		return nil
	}
}

// outputFlag is -o.
type outputFlag struct {
	format  string
	allowed []string
}

func (o *outputFlag) register(cmd *cobra.Command, allowed ...string) {
	o.allowed = allowed
	cmd.Flags().VarP(o, "output", "o", "one of "+strings.Join(allowed, ", "))
	completeFlag(cmd, "output", func(context.Context, string) []string { return allowed })
}

func (o *outputFlag) String() string { return o.format }
func (o *outputFlag) Type() string   { return "format" }

func (o *outputFlag) Set(format string) error {
	o.format = format
	if !slices.Contains(o.allowed, format) {
		return fmt.Errorf("use one of %s", strings.Join(o.allowed, ", "))
	}
	return nil
}

func (o *outputFlag) structured() bool { return o.format == "json" || o.format == "yaml" }

func (o *outputFlag) encode(w io.Writer, value any) error {
	if o.format == "yaml" {
		text, err := yaml.Marshal(value)
		if err == nil {
			_, err = w.Write(text)
		}
		return err
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "    ")
	return encoder.Encode(value)
}
