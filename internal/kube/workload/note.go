package workload

import (
	"encoding/json"
	"slices"
	"time"
)

// NoteKey is the annotation in which allot keeps whose a workload's suspension is.
const NoteKey = "allot.dev/suspension"

const noteVersion = 1

// mostLapses keeps the count, which a tenant can write, far from overflowing.
const mostLapses = 1_000_000

// Note is written together with each change of the suspension. It is zero if there is none that can be read.
type Note struct {
	Version int `json:"version"`
	// Generation is the last of the workload's at which its suspension is known to have been allot's. It is 0 once it runs.
	Generation int64 `json:"generation,omitempty"`
	// Lapses counts the times in a row that its pods did not come, and Until ends its back-off.
	Lapses int       `json:"lapses,omitempty"`
	Until  time.Time `json:"until,omitzero"`
}

func readNote(text string) Note {
	var note Note
	if text == "" || json.Unmarshal([]byte(text), &note) != nil || note.Version != noteVersion || note.Lapses < 0 {
		return Note{}
	}
	note.Lapses = min(note.Lapses, mostLapses)
	return note
}

// String is the value of the annotation.
func (n Note) String() string {
	n.Version = noteVersion
	n.Until = n.Until.UTC()
	text, _ := json.Marshal(n) // It fails only after the year 9999.
	return string(text)
}

// Waits reports that a managed workload is suspended, and is allot's to resume. Known is a
// generation at which the caller has seen it wait, or 0.
//
// Each change of the spec is one generation. So a workload that is suspended at the first was
// created so, and one generation after a wait it has only been edited. After two, its
// owner may have resumed it and suspended it again.
func (o *Object) Waits(known int64) bool {
	last := max(known, o.managed.Note.Generation)
	createdSo := o.Generation <= 1 || o.managed.neverRan && o.managed.Note.Version == 0
	return o.managed.Suspended && (createdSo || last > 0 && o.Generation <= last+1)
}

// Patch returns the merge patch that suspends or resumes a managed workload and gives it
// a note. It holds only for this version of the object.
func (o *Object) Patch(suspended bool, note Note) []byte {
	note.Generation = 0
	if suspended {
		note.Generation = o.Generation
	}
	if suspended && !o.managed.Suspended {
		note.Generation++
	}
	path := o.kind.manager.suspend
	var spec any = suspended
	for _, field := range slices.Backward(path[1:]) {
		spec = map[string]any{field: spec}
	}
	metadata := map[string]any{"resourceVersion": o.ResourceVersion, "annotations": map[string]string{NoteKey: note.String()}}
	patch, _ := json.Marshal(map[string]any{"metadata": metadata, path[0]: spec}) // It cannot fail.
	return patch
}
