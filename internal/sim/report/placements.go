package report

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/allot-scheduler/allot/internal/sim"
)

// Placements writes a CSV with a row for each run of a pod.
type Placements struct{ out *csv.Writer }

// NewPlacements writes the header.
func NewPlacements(out io.Writer) *Placements {
	p := &Placements{csv.NewWriter(out)}
	_ = p.out.Write([]string{"job", "pod", "node", "devices", "start_s", "end_s"}) // Flush reports any error.
	return p
}

// Write adds a row.
func (p *Placements) Write(placement *sim.Placement) error {
	devices := make([]string, len(placement.Devices))
	for i, part := range placement.Devices {
		devices[i] = part.Device + ":" + strconv.FormatInt(part.Amount, 10)
	}
	return p.out.Write([]string{
		asText(placement.Job), strconv.Itoa(placement.Pod), asText(placement.Node), strings.Join(devices, " "),
		seconds(placement.Start), seconds(placement.End),
	})
}

// Flush ends the file.
func (p *Placements) Flush() error {
	p.out.Flush()
	return p.out.Error()
}
