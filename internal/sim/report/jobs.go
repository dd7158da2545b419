package report

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/sim/measure"
)

// Jobs writes a CSV with a row for each job. Its columns are a promise.
type Jobs struct {
	writer    *csv.Writer
	estimates bool
}

// NewJobs begins the file. With estimates it has the columns of forecasts too. Flush ends it, and reports any error.
func NewJobs(out io.Writer, estimates bool) *Jobs {
	j := &Jobs{csv.NewWriter(out), estimates}
	head := []string{"id", "queue", "user", "pods", "submit_s", "start_s", "end_s", "wait_s", "state", "evictions", "lost_pod_s", "reason", "config"}
	if estimates {
		head = append(head, "place", "likely_start_s", "latest_start_s", "no_estimate")
	}
	_ = j.writer.Write(head)
	return j
}

// Write adds a job's row.
func (j *Jobs) Write(config string, job *measure.Outcome) error {
	var start, wait, end string
	if job.Started {
		start = seconds(job.Start)
		wait = seconds(job.Start - job.Submit)
	}
	if job.State != measure.Stuck {
		end = seconds(job.End)
	}
	row := []string{
		asText(job.ID), asText(job.Queue), asText(job.User), strconv.Itoa(job.Pods), seconds(job.Submit), start, end, wait,
		string(job.State), strconv.Itoa(job.Evictions), decimal(job.Lost), asText(job.Reason), asText(config),
	}
	if j.estimates {
		row = append(row, forecastCells(job.Forecast)...)
	}
	return j.writer.Write(row)
}

func forecastCells(f *measure.Forecast) []string {
	if f == nil {
		return []string{"", "", "", ""}
	}
	place := ""
	if f.Place > 0 {
		place = strconv.Itoa(f.Place)
	}
	if f.Unknown != "" {
		return []string{place, "", "", f.Unknown}
	}
	return []string{place, seconds(f.Likely), seconds(f.Latest), ""}
}

// Flush writes what is buffered.
func (j *Jobs) Flush() error {
	j.writer.Flush()
	return j.writer.Error()
}

func seconds(d time.Duration) string { return decimal(d.Seconds()) }

func decimal(value float64) string {
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(value, 'f', 6, 64), "0"), ".")
}

// asText keeps a spreadsheet from taking a name for a formula.
func asText(name string) string {
	if rest := strings.TrimSpace(name); rest != "" && strings.ContainsRune("=+-@", rune(rest[0])) {
		return "'" + name
	}
	return name
}
