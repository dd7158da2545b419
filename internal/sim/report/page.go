package report

import (
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"html/template"
	"io"
	"math"
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/sim"
	"github.com/allot-scheduler/allot/internal/sim/measure"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
	//go:embed uplot/uPlot.iife.min.js
	uPlotJS string
	//go:embed uplot/uPlot.min.css
	uPlotCSS string
	//go:embed uplot/LICENSE
	uPlotLicense string
)

// pageData is what page.js draws. Its types are written out there.
type pageData struct {
	Resources []pageResource `json:"resources"`
	Queues    []string       `json:"queues"`
	Runs      []pageRun      `json:"runs"`
}

type pageResource struct {
	Name     string  `json:"name"`
	Unit     string  `json:"unit"`
	Capacity float64 `json:"capacity"`
}

type pageRun struct {
	Name   string                    `json:"name"`
	Span   float64                   `json:"span"`
	Charts map[string]*measure.Chart `json:"charts"`
}

// WritePage writes one HTML page that needs no other file. The runs must have charts.
func (r *Report) WritePage(out io.Writer) error {
	page, err := template.New("page").Parse(pageHTML)
	if err != nil {
		return err
	}
	script := "/*\n" + uPlotLicense + "*/\n" + uPlotJS + "\n" + pageJS
	hash := sha256.Sum256([]byte(script))
	data := r.pageData()
	return page.Execute(out, map[string]any{
		"Name": r.Name, "Facts": r.facts(), "Overall": r.overall(), "ByQueue": r.byQueue(), "Problems": r.problems(sim.MaxProblems), "Data": data,
		"Clipped": slices.ContainsFunc(r.Runs, func(run Run) bool { return len(run.Queues) > measure.MaxCharted }), "MaxCharted": measure.MaxCharted,
		"Script": template.JS(script), "Style": template.CSS(uPlotCSS + pageCSS), //nolint:gosec // They are embedded.
		"Hash": base64.StdEncoding.EncodeToString(hash[:]),
	})
}

func unitOf(name string) (string, float64) {
	switch name {
	case resource.VCoreName:
		return "cores", 1000
	case resource.MemoryName:
		return "GiB", 1 << 30
	}
	return name, float64(resource.Unit(name))
}

func (r *Report) pageData() pageData {
	data := pageData{Resources: []pageResource{}}
	_, capacity := r.Trace.Cluster.Size()
	for _, name := range r.resources() {
		amount, _ := capacity.Get(name)
		unit, size := unitOf(name)
		data.Resources = append(data.Resources, pageResource{name, unit, float64(amount) / size})
	}
	for _, run := range r.Runs {
		charts := map[string]*measure.Chart{}
		for _, q := range run.Queues {
			if c := q.Chart; c != nil {
				charts[q.Queue] = &measure.Chart{Step: c.Step, Used: inUnits(c.Used), Guaranteed: inUnits(c.Guaranteed), Waiting: rounded(c.Waiting, 1), Waits: c.Waits}
				data.Queues = append(data.Queues, q.Queue)
			}
		}
		data.Runs = append(data.Runs, pageRun{run.title(), run.Span.Seconds(), charts})
	}
	slices.SortFunc(data.Queues, measure.ComparePaths)
	data.Queues = slices.Compact(data.Queues)
	return data
}

func inUnits(byResource map[string][]float64) map[string][]float64 {
	result := map[string][]float64{}
	for name, values := range byResource {
		_, size := unitOf(name)
		result[name] = rounded(values, size)
	}
	return result
}

// rounded keeps the page small.
func rounded(values []float64, unit float64) []float64 {
	result := make([]float64, len(values))
	for i, value := range values {
		result[i] = math.Round(value/unit*1000) / 1000
	}
	return result
}
