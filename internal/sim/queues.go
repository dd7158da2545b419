package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/sim/trace"
)

// driversPercent is how much of the cluster all drivers may take where there is
// no configuration. Without a limit they could fill it, and wait for ever.
const driversPercent = 50

// routes map each queue name in the trace to the queue that its jobs ask the engine for.
type routes struct {
	config *queue.Config
	byName map[string]route
}

type route struct {
	queue, namespace string
	exists           bool // the configuration has it as a leaf
}

// newRoutes makes up a configuration if there is none. A bare name stands for
// the one leaf of that name, as in YARN, and no name for a tree's only leaf.
func newRoutes(t *trace.Trace, config *queue.Config) (*routes, error) {
	r := &routes{config: config, byName: map[string]route{}}
	given := config != nil
	if !given {
		var err error
		r.config, err = obviousConfig(t)
		if err != nil {
			return nil, err
		}
	}
	isLeaf := map[string]bool{}
	byLastName := map[string][]string{}
	var anyLeaf string
	var walk func(spec *queue.Spec, path string)
	walk = func(spec *queue.Spec, path string) {
		if !spec.Parent {
			isLeaf[path] = true
			byLastName[spec.Name] = append(byLastName[spec.Name], path)
			anyLeaf = path
		}
		for _, child := range spec.Children {
			walk(child, path+"."+child.Name)
		}
	}
	walk(r.config.Root, r.config.Root.Name)
	for _, name := range t.Queues {
		asked := name
		path := fullPath(name)
		switch namesakes := byLastName[strings.ToLower(name)]; {
		case !given:
			asked = path
			for !isLeaf[asked] {
				asked += ".default"
			}
		case name == "":
			if len(isLeaf) == 1 {
				asked = anyLeaf
			}
		case !isLeaf[path] && len(namesakes) == 1:
			asked = namesakes[0]
		case isLeaf[path] || strings.Contains(name, "."):
			asked = path
		}
		r.byName[name] = route{queue: asked, exists: isLeaf[asked], namespace: path[strings.LastIndexByte(path, '.')+1:]}
	}
	return r, nil
}

func fullPath(name string) string {
	path := strings.ToLower(cmp.Or(name, "default"))
	if path == "root" || strings.HasPrefix(path, "root.") {
		return path
	}
	return "root." + path
}

// obviousConfig has a leaf with no guarantee and no max for each queue that a
// trace names. A queue that is named and has children gets the leaf default.
func obviousConfig(t *trace.Trace) (*queue.Config, error) {
	root := &queue.Spec{Name: "root", Parent: true, Submit: queue.ACL{Everyone: true}}
	specs := map[string]*queue.Spec{"root": root}
	var add func(path string) *queue.Spec
	add = func(path string) *queue.Spec {
		if specs[path] == nil {
			dot := strings.LastIndexByte(path, '.')
			parent := add(path[:dot])
			spec := &queue.Spec{Name: path[dot+1:]}
			specs[path] = spec
			parent.Parent = true
			parent.Children = append(parent.Children, spec)
		}
		return specs[path]
	}
	paths := make([]string, len(t.Queues))
	for i, name := range t.Queues {
		paths[i] = fullPath(name)
		if strings.Count(paths[i], ".") >= queue.MaxDepth-1 {
			return nil, fmt.Errorf("the queue %.60q has more levels than the limit of %d", name, queue.MaxDepth-1)
		}
		add(paths[i])
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	for _, path := range paths {
		for add(path).Parent {
			path += ".default"
		}
		if t.Drivers {
			specs[path].Settings.MaxDriverPercent = driversPercent / float64(len(paths))
		}
	}
	return &queue.Config{Root: root, Rules: []queue.Rule{{Kind: queue.Provided}}}, nil
}
