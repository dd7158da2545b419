package enginetest

import (
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// Run plays each script in a directory as a test of its own. It also plays each without
// Explain, and with Explain at every turn, and fails if that changes a decision.
func Run(t *testing.T, dir string) {
	datadriven.Walk(t, dir, func(t *testing.T, path string) {
		c := NewCluster(t)
		twins := []*Cluster{NewCluster(t), NewCluster(t)}
		twins[0].SetExplains(Never)
		twins[1].SetExplains(Always)
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			output := c.Follow(t, d)
			for _, twin := range twins {
				twin.Follow(t, d)
				if twin.Decisions() != c.Decisions() {
					d.Fatalf(t, "calls of Explain have changed these decisions:\n%s\nto these:\n%s", c.Decisions(), twin.Decisions())
				}
			}
			return output
		})
	})
}

// Follow carries out one directive of a script, and returns what has come of it.
func (c *Cluster) Follow(t testing.TB, d *datadriven.TestData) string {
	c.t = t
	switch d.Cmd {
	case "config":
		return c.Configure(d.Input)
	case "play":
		return c.Play(d.Input)
	}
	d.Fatalf(t, "there is no directive %s", d.Cmd)
	return ""
}

// Load reads a partition. Its queues are put below a root that everyone may submit to.
func Load(t testing.TB, partition string) *queue.Config {
	t.Helper()
	settings, queues, _ := strings.Cut(partition, "queues:")
	document := settings + "queues:\n- name: root\n  submitacl: '*'\n  queues:" + strings.ReplaceAll(queues, "\n", "\n  ")
	loaded, err := config.Load([]byte("partitions:\n- " + strings.ReplaceAll(document, "\n", "\n  ")))
	if err != nil {
		t.Fatal(err)
	}
	return loaded.Config
}

// Configure loads a partition as Load does, and returns what the engine then decides.
func (c *Cluster) Configure(partition string) string {
	c.t.Helper()
	c.configure(Load(c.t, partition))
	c.settle()
	return c.takeOutput()
}

// Play carries out commands, and returns what has come of them.
func (c *Cluster) Play(script string) string {
	c.t.Helper()
	last := ""
	for line := range strings.Lines(script) {
		words := strings.Fields(line)
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		last = words[0]
		c.do(words)
	}
	if last != "step" {
		c.settle()
	}
	if err := c.engine.Audit(); err != nil {
		c.t.Fatal(err)
	}
	return c.takeOutput()
}

func (c *Cluster) do(words []string) {
	c.t.Helper()
	command := commands[words[0]]
	if command == nil {
		c.t.Fatalf("there is no command %s", words[0])
	}
	args := parseArguments(c.t, words[1:])
	command(c, args)
	args.checkAllRead()
}
