package workload

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// savedNote is one of version 1, which every later allot must read.
const savedNote = `{"version":1,"generation":5,"lapses":2,"until":"2030-01-01T00:02:00Z"}`

func suspendedJob(generation int64, note string) *Object {
	return OfJob(&batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Generation: generation, Labels: map[string]string{ManagedKey: "true"}, Annotations: map[string]string{NoteKey: note},
		},
		Spec: batchv1.JobSpec{Suspend: new(true)},
	})
}

func TestASavedNoteIsRead(t *testing.T) {
	note := suspendedJob(5, savedNote).Managed().Note
	if note.Generation != 5 || note.Lapses != 2 || !note.Until.Equal(time.Date(2030, 1, 1, 0, 2, 0, 0, time.UTC)) || note.String() != savedNote {
		t.Errorf("it reads as %+v", note)
	}
}

func TestWhoseASuspensionIs(t *testing.T) {
	for _, c := range []struct {
		about             string
		generation, known int64
		note              string
		waits             bool
	}{
		{"created suspended", 1, 0, "", true},
		{"created as a copy of one that ran", 1, 0, `{"version":1}`, true},
		{"created running, and suspended", 2, 0, "", false},
		{"seen to wait, and edited", 2, 1, "", true},
		{"resumed by allot, and suspended", 3, 0, `{"version":1}`, false},
		{"suspended by allot", 5, 0, savedNote, true},
		{"suspended by allot, and edited", 6, 0, savedNote, true},
		{"perhaps resumed and suspended again", 7, 0, savedNote, false},
		{"a note of a later version", 5, 0, `{"version":2,"generation":5}`, false},
		{"a note that is not JSON", 5, 0, "waiting", false},
	} {
		if waits := suspendedJob(c.generation, c.note).Waits(c.known); waits != c.waits {
			t.Errorf("%s: Waits is %t", c.about, waits)
		}
	}
}

func TestARayJobThatKubeRayHasRewrittenStillWaits(t *testing.T) {
	for started, want := range map[any]bool{nil: true, "2030-01-01T00:00:00Z": false} {
		object, err := rayJobs.decode([]byte(`{"metadata": {"generation": 2, "labels": {"allot.dev/managed": "true"}},
			"spec": {"suspend": true, "shutdownAfterJobFinishes": true}}`))
		if err != nil {
			t.Fatal(err)
		}
		fieldsOf(object)["status"] = map[string]any{"startTime": started}
		if waits := rayJobs.trim(object).Waits(0); waits != want {
			t.Errorf("with the start time %v, Waits is %t", started, waits)
		}
	}
}
