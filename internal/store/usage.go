package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/calendar"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/usage"
)

const (
	todayFile     = "today"
	decayedFile   = "decayed.json"
	evictionsFile = "evictions.json"
	// mostJSON is the most bytes of each of the two lists. With a sheet they fit a record, however badly they compress.
	mostJSON = 400 << 10
)

// UsageFormat is the record of the open day. It is written at each checkpoint.
var UsageFormat = Format[Checkpoint]{ConfigMap: "allot-store-usage", Version: 1, Encode: encodeCheckpoint, Decode: decodeCheckpoint}

// Checkpoint is what a leader has counted. Its record has only the open day of the Books.
type Checkpoint struct {
	// Writer tells one Keeper's checkpoints from all others.
	Writer string
	Books  *usage.Books
	// Of each of these, as many of the first as fit are stored.
	Decayed   []queue.Decayed
	Evictions []Eviction
}

// PodName names a pod.
type PodName struct {
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
	Application string `json:"application"`
}

// Eviction is a pod that was evicted.
type Eviction struct {
	Time     time.Time     `json:"time"`
	Pod      PodName       `json:"pod"`
	For      PodName       `json:"for,omitzero"`
	Queue    string        `json:"queue,omitempty"`
	Node     string        `json:"node,omitempty"`
	Request  resource.List `json:"request,omitempty"`
	Cause    Cause         `json:"cause"`
	Observed bool          `json:"observed,omitempty"`
	Spared   bool          `json:"spared,omitempty"`
}

// Cause has the fields that the reason for an eviction uses.
type Cause struct {
	Kind     reason.Kind `json:"kind"`
	Queue    string      `json:"queue,omitempty"`
	Subject  string      `json:"subject,omitempty"`
	Resource string      `json:"resource,omitempty"`
	Detail   string      `json:"detail,omitempty"`
}

type aboutUsage struct {
	Writer string    `json:"writer"`
	Today  string    `json:"today"`
	Until  time.Time `json:"until"`
}

// aboutOf tells one checkpoint from another. It is zero for nil.
func aboutOf(c *Checkpoint) aboutUsage {
	if c == nil {
		return aboutUsage{}
	}
	return aboutUsage{c.Writer, c.Books.Today.String(), time.UnixMilli(c.Books.Until).UTC()}
}

func encodeCheckpoint(c *Checkpoint) (Files, error) {
	b := c.Books
	about, aboutErr := json.Marshal(aboutOf(c))
	decayed, decayedErr := encodeFirst(c.Decayed)
	evictions, evictionsErr := encodeFirst(c.Evictions)
	files := Files{aboutFile: about, todayFile: b.Days[b.Today], decayedFile: decayed, evictionsFile: evictions}
	return files, errors.Join(aboutErr, decayedErr, evictionsErr)
}

// encodeFirst encodes as many of the first of a list as fit.
func encodeFirst[T any](list []T) ([]byte, error) {
	encoded := []byte("[")
	for i, item := range list {
		text, err := json.Marshal(item)
		if err != nil {
			return nil, err
		}
		if len(encoded)+len(text) >= mostJSON {
			break
		}
		if i > 0 {
			encoded = append(encoded, ',')
		}
		encoded = append(encoded, text...)
	}
	return append(encoded, ']'), nil
}

func decodeCheckpoint(files Files) (*Checkpoint, error) {
	c := &Checkpoint{}
	var about aboutUsage
	err := errors.Join(decodeJSON(files, aboutFile, &about), decodeJSON(files, decayedFile, &c.Decayed), decodeJSON(files, evictionsFile, &c.Evictions))
	if err != nil {
		return nil, err
	}
	today, _, err := calendar.Parse(about.Today)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", aboutFile, err)
	}
	sheet, err := sheetIn(files, todayFile)
	c.Writer = about.Writer
	c.Books = &usage.Books{Today: today, Until: about.Until.UnixMilli(), Days: map[calendar.Date]usage.Sheet{today: sheet}}
	return c, err
}

func decodeJSON(files Files, name string, into any) error {
	if err := json.Unmarshal(files[name], into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func sheetIn(files Files, name string) (usage.Sheet, error) {
	content, found := files[name]
	if !found {
		return nil, errors.New("it lacks " + name)
	}
	if err := usage.Sheet(content).Check(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return content, nil
}

// The closed sheets lie in a ring of records, the days in the first and the months in the rest.
// Each has as many as fit, and the ring comes round just as its oldest sheet is dropped.
const (
	sheetsInARecord = MaxStored / usage.MaxSheet
	dayRecords      = (usage.KeptDays + sheetsInARecord - 1) / sheetsInARecord
	monthRecords    = (usage.KeptMonths + sheetsInARecord - 1) / sheetsInARecord
)

// Archive is some closed sheets, by their first date.
type Archive struct{ Days, Months map[calendar.Date]usage.Sheet }

func newArchive() *Archive {
	return &Archive{Days: map[calendar.Date]usage.Sheet{}, Months: map[calendar.Date]usage.Sheet{}}
}

// ArchiveFormats are the records of the closed sheets.
var ArchiveFormats = func() (formats [dayRecords + monthRecords]Format[Archive]) {
	for i := range formats {
		formats[i] = Format[Archive]{ConfigMap: UsageFormat.ConfigMap + "-" + strconv.Itoa(i), Version: 1, Encode: encodeArchive, Decode: decodeArchive}
	}
	return formats
}()

// UsageRecords returns the names of all ConfigMaps that have usage.
func UsageRecords() []string {
	names := []string{UsageFormat.ConfigMap}
	for _, format := range ArchiveFormats {
		names = append(names, format.ConfigMap)
	}
	return names
}

// archivesOf deals the closed sheets out to their records.
func archivesOf(books *usage.Books) (archives [len(ArchiveFormats)]*Archive) {
	for i := range archives {
		archives[i] = newArchive()
	}
	for day, sheet := range books.Days {
		if day < books.Today {
			archives[int(day)/sheetsInARecord%dayRecords].Days[day] = sheet
		}
	}
	for first, sheet := range books.Months {
		archives[dayRecords+first.Months()/sheetsInARecord%monthRecords].Months[first] = sheet
	}
	return archives
}

func encodeArchive(a *Archive) (Files, error) {
	files := Files{}
	for day, sheet := range a.Days {
		files[day.String()] = sheet
	}
	for first, sheet := range a.Months {
		files[strings.TrimSuffix(first.String(), "-01")] = sheet
	}
	return files, nil
}

func decodeArchive(files Files) (*Archive, error) {
	a := newArchive()
	for name := range files {
		first, last, dateErr := calendar.Parse(name)
		sheet, sheetErr := sheetIn(files, name)
		if err := errors.Join(dateErr, sheetErr); err != nil {
			return nil, err
		}
		if first == last {
			a.Days[first] = sheet
		} else {
			a.Months[first] = sheet
		}
	}
	return a, nil
}
