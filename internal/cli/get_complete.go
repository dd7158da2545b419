package cli

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/client"
	"github.com/allot-scheduler/allot/internal/text"
)

// completer offers words for what has been typed. It offers none on a failure, which a shell has nowhere to show.
type completer func(ctx context.Context, typed string) []string

func (offer completer) complete(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
	defer cancel()
	words := slices.DeleteFunc(slices.Clone(offer(ctx, typed)), func(word string) bool {
		return !strings.HasPrefix(word, typed) || !text.IsSafe(word)
	})
	slices.Sort(words)
	return slices.Compact(words), cobra.ShellCompDirectiveNoFileComp
}

func completeFlag(cmd *cobra.Command, name string, offer completer) {
	_ = cmd.RegisterFlagCompletionFunc(name, offer.complete) // The flag exists.
}

// completeArgs offers kinds, and then the names that the scheduler knows. Where pods are a kind, their names need none.
func (f *readerFlags) completeArgs(kinds []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return completer(func(ctx context.Context, typed string) []string {
			if kind, name, joined := strings.Cut(typed, "/"); joined && (len(args) == 0 || strings.Contains(args[0], "/")) {
				names := f.names(ctx, kind, name)
				for i := range names {
					names[i] = kind + "/" + names[i]
				}
				return names
			}
			switch {
			case len(args) > 0:
				return f.names(ctx, args[0], typed)
			case slices.Contains(kinds, "pod"):
				return append(f.names(ctx, "pod", typed), kinds...)
			}
			return kinds
		}).complete(cmd, args, typed)
	}
}

func (f *readerFlags) names(ctx context.Context, kind, typed string) []string {
	subjects, err := f.subjects([]string{kind}, append([]string{"pods", "jobs"}, listedKinds...))
	if err != nil {
		return nil
	}
	if s := subjects[0]; !slices.Contains(listedKinds, s.kind) {
		return f.waiting(ctx, s, typed)
	}
	return f.offer(subjects[0], nameOf)(ctx, typed)
}

func nameOf(s subject) string { return s.name }

// offer completes a word from each of a kind.
func (f *readerFlags) offer(all subject, word func(subject) string) completer {
	return func(ctx context.Context, typed string) (words []string) {
		way := link{connect: f.connect}
		defer way.close()
		found, _ := way.list(ctx, query{subjects: []subject{all}, filters: map[string]string{"search": typed}})
		for _, s := range found.subjects {
			words = append(words, word(s))
		}
		return words
	}
}

// waiting names the pods that wait, or their Jobs.
func (f *readerFlags) waiting(ctx context.Context, all subject, typed string) (names []string) {
	c, err := f.connect(ctx)
	if err != nil {
		return nil
	}
	// The names of a Job's pods begin with its own.
	list, _ := client.Get[v1.PodList](ctx, c, url.Values{"state": {"Waiting"}, "search": {typed}, "limit": {"2000"}}, "namespaces", all.namespace, "pods")
	for _, pod := range list.Items {
		if all.kind == "pods" {
			names = append(names, pod.Name)
		} else if pod.Controller != nil && pod.Controller.Kind == "Job" {
			names = append(names, pod.Controller.Name)
		}
	}
	return names
}

func (f *readerFlags) contexts(context.Context, string) []string {
	config, _ := f.cluster.loader().RawConfig()
	return slices.Collect(maps.Keys(config.Contexts))
}
