package trace

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/order"
)

// spoolWeight is how much a spool keeps in memory: about 8 MiB.
const spoolWeight = 1 << 17

// spool is an external merge sort of jobs by their time. A short trace stays in
// memory, and a long one that is in order makes a single run.
type spool struct {
	buffered []*Job
	weight   int

	file    *os.File
	writer  *bufio.Writer
	encoder *gob.Encoder // of the last run
	ends    []int64      // of the runs in the file
	last    time.Duration
}

func (s *spool) add(job *Job) error {
	const ofJob, ofShape = 4, 2
	s.buffered = append(s.buffered, job)
	s.weight += ofJob + len(job.Tasks) + ofShape*len(job.Shapes) + len(job.Groups)
	if s.weight < spoolWeight {
		return nil
	}
	if err := s.spill(); err != nil {
		return fmt.Errorf("spool the trace: %w", err)
	}
	return nil
}

func (s *spool) sort() {
	slices.SortStableFunc(s.buffered, func(a, b *Job) int { return cmp.Compare(a.Submit, b.Submit) })
}

func (s *spool) spill() (err error) {
	if s.file == nil {
		s.file, err = os.CreateTemp("", "allot-sim-")
		if err != nil {
			return err
		}
		// The file is unlinked at once, so that it disappears however the process ends.
		if err := os.Remove(s.file.Name()); err != nil {
			return err
		}
		s.writer = bufio.NewWriterSize(s.file, 1<<16)
	}
	s.sort()
	if s.encoder == nil || s.buffered[0].Submit < s.last {
		s.encoder = gob.NewEncoder(s.writer)
		s.ends = append(s.ends, 0)
	}
	for _, job := range s.buffered {
		if err := s.encoder.Encode(job); err != nil {
			return err
		}
		s.last = job.Submit
	}
	s.buffered = nil
	s.weight = 0
	if err := s.writer.Flush(); err != nil {
		return err
	}
	s.ends[len(s.ends)-1], err = s.file.Seek(0, io.SeekCurrent)
	return err
}

// run is jobs in order. Its source returns io.EOF after the last.
type run struct {
	head             *Job
	source           func() (*Job, error)
	number, position int
}

func (r *run) Compare(other *run) int {
	return cmp.Or(cmp.Compare(r.head.Submit, other.head.Submit), cmp.Compare(r.number, other.number))
}

func (r *run) Index() *int { return &r.position }

func (s *spool) runs() []*run {
	var runs []*run
	var start int64
	for i, end := range s.ends {
		decoder := gob.NewDecoder(io.NewSectionReader(s.file, start, end-start))
		runs = append(runs, &run{number: i, source: func() (*Job, error) {
			job := &Job{}
			return job, decoder.Decode(job)
		}})
		start = end
	}
	s.sort()
	buffered := s.buffered
	return append(runs, &run{number: len(runs), source: func() (*Job, error) {
		if len(buffered) == 0 {
			return nil, io.EOF
		}
		job := buffered[0]
		buffered = buffered[1:]
		return job, nil
	}})
}

func (s *spool) all() iter.Seq2[*Job, error] {
	return func(yield func(*Job, error) bool) {
		var heads order.Heap[*run]
		refill := func(r *run) bool {
			var err error
			r.head, err = r.source()
			if err == nil {
				heads.Add(r)
			} else if !errors.Is(err, io.EOF) {
				yield(nil, fmt.Errorf("read the spooled trace: %w", err))
				return false
			}
			return true
		}
		for _, r := range s.runs() {
			if !refill(r) {
				return
			}
		}
		for len(heads) > 0 {
			r := heads[0]
			heads.Remove(r)
			if !yield(r.head, nil) || !refill(r) {
				return
			}
		}
	}
}

func (s *spool) close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
