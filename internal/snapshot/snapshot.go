// Package snapshot saves what a scheduler reads of a cluster, and nothing else.
//
// Take lists the cluster and keeps the fields that kinds.go allows. Write and
// Read are the stored format, which every later release must open. Serve puts a
// snapshot behind an API server in memory, for the scheduler's own watches.
package snapshot

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	format = "allot-snapshot"
	// Version is that of the format. It rises only with a change that older
	// releases would misread; they pass over fields that they do not know.
	Version = 1

	// MaxSize is the most bytes of a snapshot, after gunzipping.
	MaxSize = 512 << 20
	// MaxObjects is the most objects in a snapshot.
	MaxObjects = 1_000_000
	// MaxObjectSize is the most bytes of one object, as in a request to an API server.
	MaxObjectSize = 3 << 20
)

// Snapshot is a cluster at one moment.
type Snapshot struct {
	Format  string    `json:"format"`
	Version int       `json:"version"`
	Taken   time.Time `json:"taken"`
	TakenBy string    `json:"takenBy"` // the version of allot
	Queues  Queues    `json:"queues"`
	Stored  Stored    `json:"stored,omitzero"`
	// Resources has an entry for each kind that the cluster serves.
	Resources []Resource `json:"resources"`
}

// Queues is the configuration in force: what the ConfigMaps give, or while that is
// refused the last good one. If the store has none, it is the one that is refused.
type Queues struct {
	Namespace string `json:"namespace"`
	ConfigMap string `json:"configMap,omitempty"` // empty if none has the text
	Text      string `json:"text"`
	// Problem says why the text could not be unpacked.
	Problem string `json:"problem,omitempty"`
	// Refused names the ConfigMap whose text is refused, if Text is the last good one.
	Refused string `json:"refused,omitempty"`
}

// Resource is the objects of one kind.
type Resource struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Forbidden says that there are no items because they could not be listed.
	Forbidden bool  `json:"forbidden,omitempty"`
	Items     items `json:"items"`
}

type items []json.RawMessage

var errTooMany = fmt.Errorf("there are more objects than the limit of %d", MaxObjects)

// UnmarshalJSON stops at the limit, since a short gzipped file can contain very many items.
func (l *items) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if open, _ := decoder.Token(); open != nil && open != json.Delim('[') {
		return errors.New("items is not a list")
	}
	for decoder.More() {
		var item json.RawMessage
		if err := decoder.Decode(&item); err != nil {
			return err
		}
		*l = append(*l, item)
		if len(*l) > MaxObjects {
			return errTooMany
		}
	}
	return nil
}

// Count returns how many objects of a kind there are.
func (s *Snapshot) Count(kind string) int {
	count := 0
	for _, r := range s.Resources {
		if r.Kind == kind {
			count += len(r.Items)
		}
	}
	return count
}

// Write writes the snapshot as JSON on one line.
func (s *Snapshot) Write(w io.Writer) error { return json.NewEncoder(w).Encode(s) }

// Read reads a snapshot, plain or gzipped.
func Read(r io.Reader) (*Snapshot, error) { return read(r, MaxSize) }

func read(r io.Reader, most int64) (*Snapshot, error) {
	text, err := plainText(r, most)
	if err != nil {
		return nil, err
	}
	// The version comes first, because another may have other types.
	var head struct {
		Format  string `json:"format"`
		Version int    `json:"version"`
	}
	switch err := json.Unmarshal(text, &head); {
	case err != nil:
		return nil, fmt.Errorf("it is not a whole file from allot snapshot: %w", withPosition(text, err))
	case head.Format != format:
		return nil, fmt.Errorf(`it is not a file from allot snapshot: it lacks "format": %q`, format)
	case head.Version > Version:
		return nil, fmt.Errorf("it has version %d of the format, and this allot reads up to %d; use a later release", head.Version, Version)
	case head.Version < 1:
		return nil, errors.New("it names no version of the format")
	}
	var s Snapshot
	if err := json.Unmarshal(text, &s); err != nil {
		return nil, withPosition(text, err)
	}
	return &s, s.check()
}

func plainText(r io.Reader, most int64) ([]byte, error) {
	buffered := bufio.NewReader(r)
	r = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		r, err = gzip.NewReader(buffered)
		if err != nil {
			return nil, err
		}
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), most+1))
	if int64(len(text)) > most {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", most>>20)
	}
	return text, err
}

func withPosition(text []byte, err error) error {
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mistyped.Offset
		err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(mistyped.Field, "the whole"), mistyped.Value)
	} else {
		return err
	}
	before := text[:min(offset, int64(len(text)))]
	return fmt.Errorf("line %d, column %d: %w", 1+bytes.Count(before, []byte("\n")), len(before)-1-bytes.LastIndexByte(before, '\n'), err)
}

// check refuses a snapshot that is past a limit, so that none is written which Read would refuse.
func (s *Snapshot) check() error {
	if s.Taken.IsZero() {
		return errors.New("it does not say when it was taken")
	}
	if err := s.Stored.check(); err != nil {
		return err
	}
	objects := 0
	size := len(s.Queues.Text)
	for _, r := range s.Resources {
		objects += len(r.Items)
		if objects > MaxObjects {
			return errTooMany
		}
		for i, item := range r.Items {
			size += len(item) + len(",")
			if len(item) > MaxObjectSize {
				return fmt.Errorf("%.100q number %d is larger than the limit of %d MiB", r.Kind, i+1, MaxObjectSize>>20)
			}
		}
	}
	if size > MaxSize {
		return fmt.Errorf("it is larger than the limit of %d MiB", MaxSize>>20)
	}
	return nil
}
