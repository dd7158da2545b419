package store

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// RunsFormat is that of the learned run times.
var RunsFormat = Format[Runs]{ConfigMap: "allot-store-runs", Version: 1, Encode: encodeRuns, Decode: decodeRuns}

const (
	runsFile = "runs.json"
	// maxRuns is the most bytes of that file. It fits in a record however badly it packs.
	maxRuns = 1_000_000
	// maxRunSeconds is a century. Sums of a few such lengths do not overflow.
	maxRunSeconds = 100 * 365 * 24 * 3600
)

// Runs are the learned run times, the kind of job that ended longest ago first.
type Runs []KindRuns

// KindRuns is a ledger.History as it is stored. Times are in seconds.
type KindRuns struct {
	User       string  `json:"user,omitempty"`
	Name       string  `json:"name,omitempty"`
	Image      string  `json:"image,omitempty"`
	Size       string  `json:"size,omitempty"`
	Queue      string  `json:"queue,omitempty"`
	MaxRuntime int64   `json:"maxRuntime,omitempty"`
	Runs       []int64 `json:"runs"`
}

// NewRuns returns as many of the last histories as a record has room for.
func NewRuns(histories []ledger.History) Runs {
	var runs Runs
	room := maxRuns
	for _, h := range slices.Backward(histories) {
		k := h.Kind
		stored := KindRuns{User: k.User, Name: k.Name, Image: k.Image, Size: k.Size, Queue: k.Queue, MaxRuntime: inSeconds(k.MaxRuntime)}
		for _, ran := range h.Runs {
			stored.Runs = append(stored.Runs, max(inSeconds(ran), 1))
		}
		text, _ := json.Marshal(stored) // Strings and numbers always marshal.
		room -= len(text) + len(",")
		if room < 0 {
			break
		}
		runs = append(runs, stored)
	}
	slices.Reverse(runs)
	return runs
}

func inSeconds(length time.Duration) int64 { return min(int64(length/time.Second), maxRunSeconds) }

// Histories is the reverse of NewRuns.
func (r Runs) Histories() []ledger.History {
	histories := make([]ledger.History, len(r))
	for i, k := range r {
		h := &histories[i]
		h.Kind = ledger.JobKind{User: k.User, Name: k.Name, Image: k.Image, Size: k.Size, Queue: k.Queue, MaxRuntime: time.Duration(k.MaxRuntime) * time.Second}
		for _, seconds := range k.Runs {
			h.Runs = append(h.Runs, time.Duration(seconds)*time.Second)
		}
	}
	return histories
}

// Check refuses run times that NewRuns cannot have made.
func (r Runs) Check() error {
	for _, k := range r {
		if len(k.Runs) == 0 || slices.Min(k.Runs) < 1 || slices.Max(k.Runs) > maxRunSeconds {
			return errors.New("a kind of job has no run time, or one that is not between a second and a century")
		}
	}
	return nil
}

func encodeRuns(runs *Runs) (Files, error) {
	text, err := json.Marshal(runs)
	return Files{runsFile: text}, err
}

func decodeRuns(files Files) (*Runs, error) {
	var runs Runs
	if err := json.Unmarshal(files[runsFile], &runs); err != nil {
		return nil, err
	}
	return &runs, runs.Check()
}
