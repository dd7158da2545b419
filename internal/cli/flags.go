package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/klog/v2"
)

// choice is the value of a flag that takes one of some words.
type choice[T ~string] struct {
	value *T
	words []string
}

// choiceFlag adds a flag that takes one of some words, of which the first is the default.
func choiceFlag[T ~string](cmd *cobra.Command, value *T, name, shorthand, usage string, words ...T) {
	c := choice[T]{value: value}
	for _, word := range words {
		c.words = append(c.words, string(word))
	}
	*value = words[0]
	cmd.Flags().VarP(c, name, shorthand, usage+": "+c.list())
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.words, cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return "string" }

func (c choice[T]) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return errors.New("use " + c.list())
	}
	*c.value = T(word)
	return nil
}

func (c choice[T]) list() string {
	last := len(c.words) - 1
	return strings.Join(c.words[:last], ", ") + " or " + c.words[last]
}

// logFlags are those of the two servers.
type logFlags struct{ level, format string }

func (f *logFlags) register(cmd *cobra.Command) {
	choiceFlag(cmd, &f.level, "log-level", "", "least level that is logged", "info", "debug", "warn", "error")
	choiceFlag(cmd, &f.format, "log-format", "", "format of the log, which goes to standard error", "json", "text")
}

// open returns the log, and has Kubernetes' libraries use it too.
func (f *logFlags) open(cmd *cobra.Command) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(f.level)) // The flag takes only its names.
	options := &slog.HandlerOptions{Level: level}
	log := slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options))
	if f.format == "text" {
		log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options))
	}
	klog.SetSlogLogger(log)
	return log
}

// checkSchedulerNames refuses values of --scheduler-name that no pod can have.
func checkSchedulerNames(names []string) error {
	if len(names) == 0 || slices.Contains(names, "") {
		return fmt.Errorf("--scheduler-name is empty; a pod that names no scheduler has the name %s", v1.DefaultSchedulerName)
	}
	return nil
}

// namespaces is the value of a flag that takes names of namespaces, and may be repeated.
type namespaces struct{ names *[]string }

func daemonSetNamespacesFlag(cmd *cobra.Command, names *[]string) {
	cmd.Flags().Var(namespaces{names}, "daemonset-namespace",
		"`namespace` whose DaemonSets, like those of kube-system, evict at will and enter every pool; may be repeated")
}

func (n namespaces) String() string { return strings.Join(*n.names, ",") }
func (n namespaces) Type() string   { return "strings" }

func (n namespaces) Set(list string) error {
	for name := range strings.SplitSeq(list, ",") {
		name = strings.TrimSpace(name)
		if len(validation.IsDNS1123Label(name)) > 0 {
			return fmt.Errorf("no namespace can be named %q; give each by its exact name", name)
		}
		*n.names = append(*n.names, name)
	}
	return nil
}

func listenOn(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}

func fileName(path string) string {
	if path == "-" {
		return "<stdin>"
	}
	return path
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
