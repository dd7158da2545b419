package queue_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m, 300) }

const gibibyte = 1 << 30

// sizedTree loads the children of root, written as a YAML list in flow style.
// The pool gpu is exclusive, and spot lends.
func sizedTree(t rapid.TB, queues string, pools ...resource.Vector) *queue.Tree {
	t.Helper()
	loaded, err := config.Load([]byte(`partitions: [{
  nodepools: [{name: gpu, selector: {pool: gpu}}, {name: spot, selector: {pool: spot}, exclusive: false}],
  placementrules: [{name: provided, create: true}],
  queues: [{name: root, submitacl: '*', queues: [` + queues + `]}]}]`))
	if err != nil {
		t.Fatalf("%v\n%s", err, queues)
	}
	tree := queue.NewTree(loaded.Config, resource.NewNames())
	resizeTo(tree, pools...)
	return tree
}

func resizeTo(tree *queue.Tree, sizes ...resource.Vector) {
	pools := make([]node.Pool, len(tree.Pools))
	for i, size := range sizes {
		pools[i].Capacity = size
	}
	tree.Resize(pools)
}

func gibAndCores(gib, vcores int64) resource.Vector {
	var v resource.Vector
	v.Set(resource.Memory, gib*gibibyte)
	v.Set(resource.VCore, vcores*1000)
	return v
}

// slashed writes a vector as GiB/vcores.
func slashed(v resource.Vector) string {
	return fmt.Sprintf("%.6g/%.6g", float64(v.At(resource.Memory))/gibibyte, float64(v.At(resource.VCore))/1000)
}

func TestEffectiveCapacities(t *testing.T) {
	const (
		weights  = `{name: a, resources: {guaranteed: 1w}}, {name: b, resources: {guaranteed: 3w}}`
		absolute = `
			{name: a, resources: {guaranteed: {memory: 60Gi, vcore: 30}}, queues: [
				{name: a1, resources: {guaranteed: {memory: 30Gi, vcore: 10}}},
				{name: a2, resources: {guaranteed: {memory: 15Gi, vcore: 10}}}]},
			{name: b, resources: {guaranteed: {memory: 20Gi, vcore: 10}, max: {memory: 50Gi, vcore: 30}}, queues: [
				{name: b1, resources: {guaranteed: {memory: 20Gi, vcore: 10}}}]}`
	)
	type pools = []resource.Vector
	for _, c := range []struct {
		name, queues string
		pools        pools
		// want has "guarantee max" by path: over all pools, or in the one after an @.
		want map[string]string
	}{
		{
			// YARN's max of -1 is an unset one here.
			"E1 percentages", `{name: prod, resources: {guaranteed: 60%}}, {name: dev, resources: {guaranteed: 40%, max: 50%}, queues: [
				{name: a, resources: {guaranteed: 25%, max: 50%}}, {name: b, resources: {guaranteed: 75%}}]}`,
			pools{gibAndCores(100, 100)},
			map[string]string{"prod": "60/60 100/100", "dev": "40/40 50/50", "dev.a": "10/10 25/25", "dev.b": "30/30 50/50"},
		},
		{"E2 weights", weights, pools{gibAndCores(80, 80)}, map[string]string{"a": "20/20 80/80", "b": "60/60 80/80"}},
		{
			"E2 with a third weight", weights + `, {name: c, resources: {guaranteed: 4w}}`, pools{gibAndCores(80, 80)},
			map[string]string{"a": "10/10 80/80", "b": "30/30 80/80", "c": "40/40 80/80"},
		},
		{
			"E3 amounts", absolute, pools{gibAndCores(100, 50)},
			map[string]string{"a": "60/30 100/50", "a.a1": "30/10 100/50", "a.a2": "15/10 100/50", "b": "20/10 50/30", "b.b1": "20/10 50/30"},
		},
		{
			// YARN gives a1 and a2 7 vcores each. We count thousandths, and lose no half.
			"E4 a shortage", absolute, pools{gibAndCores(40, 20)},
			map[string]string{"a": "30/15 40/20", "a.a1": "20/7.5 40/20", "a.a2": "10/7.5 40/20", "b": "10/5 40/20", "b.b1": "10/5 40/20"},
		},
		// In these two YARN's older algorithm lets memory decide for all resources. We follow the newer.
		{"E5 short of vcores", absolute, pools{gibAndCores(100, 20)}, map[string]string{"a": "60/15 100/20", "b": "20/5 50/20"}},
		{"E6 short of memory", absolute, pools{gibAndCores(40, 80)}, map[string]string{"a": "30/30 40/80", "b": "10/10 40/30"}},
		{
			"E7 mixed siblings", `{name: a, resources: {guaranteed: {memory: 16Gi, vcore: 16}}}, {name: b, resources: {guaranteed: 25%}},
				{name: c, resources: {guaranteed: 1w}}, {name: d, resources: {guaranteed: 2w}}`,
			pools{gibAndCores(64, 64)},
			map[string]string{"a": "16/16 64/64", "b": "12/12 64/64", "c": "12/12 64/64", "d": "24/24 64/64"},
		},
		{
			"E8 pools", `{name: ml, resources: {guaranteed: 25%}, pools: {gpu: {guaranteed: 75%}}},
				{name: etl, resources: {guaranteed: 75%}, pools: {gpu: {guaranteed: 25%, max: 50%}}}`,
			pools{gibAndCores(96, 0), gibAndCores(32, 0)},
			map[string]string{
				"ml@default": "24/0 96/0", "ml@gpu": "24/0 32/0", "ml": "48/0 128/0",
				"etl@default": "72/0 96/0", "etl@gpu": "8/0 16/0", "etl": "80/0 112/0",
			},
		},
		{
			// YARN guarantees nothing to a queue without memory, nor to those below a parent with nothing.
			"no resource depends on memory, and a parent has the sum of its children",
			`{name: p, queues: [{name: a, resources: {guaranteed: {vcore: 3}}}, {name: b, resources: {guaranteed: {vcore: 4}}}]}`,
			pools{gibAndCores(10, 10)},
			map[string]string{"p": "0/7 10/10", "p.a": "0/3 10/10"},
		},
		{
			// YARN reads any 0 as the parent's max. YuniKorn does so only if all are 0.
			"a max of 0", `{name: a, resources: {max: {memory: 0, vcore: 0}}}, {name: b, resources: {max: {memory: 0, vcore: 4}}}`,
			pools{gibAndCores(10, 10)},
			map[string]string{"a": "0/0 0/0", "b": "0/0 0/4"},
		},
		{
			"an absolute max bounds the guarantees of all pools together, and amounts go first",
			`{name: p, resources: {guaranteed: 100%, max: {vcore: 10}}, pools: {gpu: {guaranteed: {vcore: 4}}}, queues: [
				{name: a, resources: {guaranteed: 100%}}, {name: b, pools: {gpu: {guaranteed: 100%}}}]}`,
			pools{gibAndCores(0, 100), gibAndCores(0, 100)},
			map[string]string{"p": "0/10 0/10", "p.a": "0/6 0/10", "p.b": "0/4 0/10"},
		},
		{
			"the total max counts only pools that the queue, or one below it, may use",
			`{name: p, queues: [{name: a, pools: {gpu: {}}}, {name: b}]}, {name: c, resources: {max: 50%}}`,
			pools{gibAndCores(0, 10), gibAndCores(0, 100), gibAndCores(0, 2)},
			map[string]string{"p": "0/0 0/112", "p.a": "0/0 0/112", "p.b": "0/0 0/12", "c": "0/0 0/6"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			tree := sizedTree(t, strings.ReplaceAll(c.queues, "\t", " "), c.pools...)
			for at, want := range c.want {
				path, pool, inPool := strings.Cut(at, "@")
				q := tree.Lookup("root." + path)
				guarantee, most := q.Guarantee, q.Max
				if inPool {
					in := q.InPool[slices.Index(tree.Pools, pool)]
					guarantee, most = in.Guarantee, in.Max
				}
				if got := slashed(guarantee) + " " + slashed(most); got != want {
					t.Errorf("%s has %s, want %s", at, got, want)
				}
			}
		})
	}
}

func TestACreatedLeafHasTheMaxOfItsTemplatesPools(t *testing.T) {
	tree := sizedTree(t, `{name: p, parent: true, childtemplate: {pools: {gpu: {}}}}`, gibAndCores(0, 10), gibAndCores(0, 100))
	leaf, err := tree.Route(&queue.Applicant{Queue: "root.p.new.leaf", User: "ann", Namespace: &queue.Namespace{}})
	if err != nil {
		t.Fatal(err)
	}
	if got := slashed(leaf.Max); got != "0/110" {
		t.Errorf("the max is %s, want 0/110", got)
	}
}

func TestCapacitiesHoldOnAnyTree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sizes := []resource.Vector{drawSize(t), drawSize(t), drawSize(t)}
		tree := sizedTree(t, drawChildren(t, 1, 1<<10, 1<<12), sizes...)
		checkGuarantees(t, tree)
		for range 3 {
			before := allMaxes(tree)
			sizes[rapid.IntRange(0, len(sizes)-1).Draw(t, "pool")].Add(drawSize(t), 1)
			resizeTo(tree, sizes...)
			checkGuarantees(t, tree)
			for at, most := range allMaxes(tree) {
				if !before[at].FitsIn(most) {
					t.Fatalf("a new node lowered the max of %s from %v to %v", at, before[at], most)
				}
			}
		}
	})
}

// capacitiesOf returns a queue's guarantee and max in each pool, and then over all.
func capacitiesOf(q *queue.Queue) []queue.PoolCapacity {
	return append(slices.Clone(q.InPool), queue.PoolCapacity{Guarantee: q.Guarantee, Max: q.Max})
}

func allMaxes(tree *queue.Tree) map[string]resource.Vector {
	maxes := map[string]resource.Vector{}
	for q := range tree.All() {
		for pool, c := range capacitiesOf(q) {
			maxes[fmt.Sprint(q.Path, "@", pool)] = slices.Clone(c.Max)
		}
	}
	return maxes
}

func checkGuarantees(t *rapid.T, tree *queue.Tree) {
	for q := range tree.All() {
		for pool, own := range capacitiesOf(q) {
			var sum resource.Vector
			for _, child := range q.Children {
				below := capacitiesOf(child)[pool]
				sum.Add(below.Guarantee, 1)
				if !below.Max.FitsIn(own.Max) {
					t.Fatalf("%s@%d has the max %v, above its parent's %v", child.Path, pool, below.Max, own.Max)
				}
			}
			if !sum.FitsIn(own.Guarantee) {
				t.Fatalf("the children of %s@%d are guaranteed %v, above its own %v", q.Path, pool, sum, own.Guarantee)
			}
			if !own.Guarantee.FitsIn(own.Max) {
				t.Fatalf("%s@%d is guaranteed %v, above its max %v", q.Path, pool, own.Guarantee, own.Max)
			}
		}
	}
}

func drawSize(t *rapid.T) resource.Vector {
	size := rapid.SampledFrom([]int64{0, 1, 7, 100, 999, 5000, 100_000})
	return gibAndCores(size.Draw(t, "GiB"), size.Draw(t, "vcores"))
}

// drawChildren draws queues that the loader accepts: the amounts guaranteed in
// a pool add up to at most claim, and no max is above most.
func drawChildren(t *rapid.T, depth, claim, most int) string {
	const pools = 3
	children := make([]string, rapid.IntRange(1, 3).Draw(t, "children"))
	for i := range children {
		claim := claim / len(children)
		most := rapid.IntRange(max(pools*claim, 1), most).Draw(t, "max")
		guaranteed := func() string {
			percent := rapid.IntRange(0, 1000/len(children)).Draw(t, "permille")
			return drawForms(t, claim, fmt.Sprintf("%g%%", float64(percent)/10), fmt.Sprint(rapid.IntRange(0, 9).Draw(t, "weight"), "w"))
		}
		limit := func() string { return drawForms(t, most, fmt.Sprint(rapid.IntRange(0, 100).Draw(t, "percent"), "%")) }
		text := fmt.Sprintf("{name: q%d, resources: {guaranteed: %s, max: %s}, pools: {default: {max: %s}", i, guaranteed(), limit(), limit())
		for _, pool := range []string{"gpu", "spot"} {
			if rapid.Bool().Draw(t, pool) {
				text += fmt.Sprintf(", %s: {guaranteed: %s, max: %s}", pool, guaranteed(), limit())
			}
		}
		text += "}"
		if depth < 3 && rapid.Bool().Draw(t, "parent") {
			text += ", queues: [" + drawChildren(t, depth+1, claim, most) + "]"
		}
		children[i] = text + "}"
	}
	return strings.Join(children, ",\n ")
}

// drawForms draws nothing, one of the ratios, or for each resource any of those or the amount.
func drawForms(t *rapid.T, amount int, ratios ...string) string {
	if form := rapid.SampledFrom(append([]string{"", "", "null"}, ratios...)).Draw(t, "form"); form != "" {
		return form
	}
	var entries []string
	for _, r := range [][2]string{{"vcore", ""}, {"memory", "Gi"}} {
		if form := rapid.SampledFrom(append([]string{fmt.Sprint(amount, r[1]), ""}, ratios...)).Draw(t, r[0]); form != "" {
			entries = append(entries, r[0]+": "+form)
		}
	}
	return "{" + strings.Join(entries, ", ") + "}"
}
