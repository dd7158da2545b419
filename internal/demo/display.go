package demo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/text"
)

// Display shows the queues as they fill.
type Display struct {
	Out io.Writer
	// Terminal redraws one picture. Otherwise there is a plain line for each queue every second.
	Terminal bool
	URL      string // of the server
	Queues   func(context.Context) (*inspect.Queue, error)
}

// Show keeps the display current until the context ends.
func (d *Demo) Show(ctx context.Context, display Display) error {
	title := fmt.Sprintf("allot demo: %d teams share %d nodes. Open %s/", len(d.teams), plainNodes+gpuNodes, display.URL)
	period := time.Second
	next := title + "\n"
	if display.Terminal {
		period = time.Second / 4
		next = "\x1b[2J"
	}
	began := time.Now()
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		if _, err := io.WriteString(display.Out, next); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		root, err := display.Queues(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		if elapsed := time.Since(began).Truncate(time.Second); display.Terminal {
			picture := fmt.Sprintf("%s\n\n%s\n%s\nIn another terminal, try: allot why %s --server %s\n%v. Ctrl-C stops it.\n",
				title, table(root), d.reasons(), root.Path, display.URL, elapsed)
			next = "\x1b[H\x1b[?7l" + strings.ReplaceAll(picture, "\n", "\x1b[K\n") + "\x1b[J\x1b[?7h"
		} else {
			next = lines(root, elapsed)
		}
	}
}

// shown returns the leaves in use or with a guarantee, up to a screenful, and then root.
func shown(root *inspect.Queue) []*inspect.Queue {
	const most = 12
	var busy, idle []*inspect.Queue
	var walk func(q *inspect.Queue)
	walk = func(q *inspect.Queue) {
		for _, child := range q.Children {
			switch {
			case len(child.Children) > 0:
				walk(child)
			case len(child.Used)+len(child.Pending) > 0:
				busy = append(busy, child)
			case len(child.Guarantee) > 0:
				idle = append(idle, child)
			}
		}
	}
	walk(root)
	leaves := append(busy, idle...)[:min(most, len(busy)+len(idle))]
	slices.SortFunc(leaves, func(a, b *inspect.Queue) int { return cmp.Compare(a.Path, b.Path) })
	return append(leaves, root)
}

func amount(list resource.List, name string) int64 {
	value, _ := list.Get(name)
	return value
}

func cores(list resource.List) int64 { return amount(list, resource.VCoreName) / 1000 }

func gpus(list resource.List) string { return resource.Format(gpuName, amount(list, gpuName)) }

func lines(root *inspect.Queue, elapsed time.Duration) string {
	var out strings.Builder
	for _, q := range shown(root) {
		fmt.Fprintf(&out, "seconds=%.0f queue=%s cores=%d guarantee=%d max=%d gpus=%s running=%d waiting=%d\n", elapsed.Seconds(), q.Path,
			cores(q.Used), cores(q.Guarantee), cores(q.Max), gpus(q.Used), amount(q.Used, resource.PodsName), amount(q.Pending, resource.PodsName))
	}
	return out.String()
}

func table(root *inspect.Queue) string {
	var queues text.Table
	queues.Add("QUEUE", "CORES", "USED/OWN/MAX", "GPUS", "PODS", "WAIT")
	for _, q := range shown(root) {
		queues.Add(q.Path, bar(q, cores(root.Max)), fmt.Sprintf("%3d/%3d/%3d", cores(q.Used), cores(q.Guarantee), cores(q.Max)),
			gpus(q.Used), fmt.Sprint(amount(q.Used, resource.PodsName)), fmt.Sprint(amount(q.Pending, resource.PodsName)))
	}
	return queues.String() + "\n█ used of its own guarantee   ▒ borrowed   ░ guaranteed and idle   · up to its max\n"
}

func bar(q *inspect.Queue, cluster int64) string {
	const width = 28
	var cells strings.Builder
	for i := range int64(width) {
		at := (2*i + 1) * cluster / (2 * width)
		used := at < cores(q.Used)
		own := at < cores(q.Guarantee)
		switch {
		case used && own:
			cells.WriteString("█")
		case used:
			cells.WriteString("▒")
		case own:
			cells.WriteString("░")
		case at < cores(q.Max):
			cells.WriteString("·")
		default:
			cells.WriteString(" ")
		}
	}
	return cells.String()
}

// reasons counts the waiting pods by the reason in their condition, with one message for each.
func (d *Demo) reasons() string {
	counts := map[string]int{}
	examples := map[string]string{}
	for _, pod := range mockcluster.List[v1.Pod](d.cluster, "") {
		for _, condition := range pod.Status.Conditions {
			if condition.Type == v1.PodScheduled && condition.Status == v1.ConditionFalse {
				counts[condition.Reason]++
				examples[condition.Reason] = condition.Message
			}
		}
	}
	var out strings.Builder
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&out, "Pods that wait as %s: %d. For example:\n  %s\n", reason, counts[reason], examples[reason])
	}
	return out.String()
}
