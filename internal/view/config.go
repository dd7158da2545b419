package view

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
)

// Config is the configuration in force, and a later one that was refused.
type Config struct {
	config.Source
	config.Reporting
	Loaded   time.Time
	Warnings []config.Problem
	Refused  *Refusal // or nil

	textWarnings []config.Problem
}

// Refusal is a configuration that did not load.
type Refusal struct {
	config.Source
	Time     time.Time
	Problems []config.Problem
}

// Accepted records that a configuration is in force. Loaded is nil if its text is the same as the last one's.
func (r *Recorder) Accepted(now time.Time, source config.Source, loaded *config.Loaded) {
	next := &Config{Source: source, Loaded: now}
	if loaded == nil {
		last := r.config.Load()
		next.Text = last.Text
		next.Loaded = last.Loaded
		next.textWarnings = last.textWarnings
	} else {
		next.textWarnings = loaded.Warnings
		if loaded.Builtin {
			next.Text = []byte(config.Builtin)
		}
	}
	next.Reporting, next.Warnings = source.Reporting()
	next.Warnings = append(next.Warnings, next.textWarnings...)
	r.config.Store(next)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events.resize(next.Kept)
}

// Refused records that a configuration did not load.
func (r *Recorder) Refused(now time.Time, source config.Source, err error) {
	next := *r.config.Load()
	next.Refused = &Refusal{source, now, []config.Problem{{Message: err.Error()}}}
	if listed, ok := errors.AsType[*config.Error](err); ok {
		next.Refused.Problems = listed.Problems
	}
	r.config.Store(&next)
}

// Config returns the configuration. It is empty until one has been accepted.
func (r *Reader) Config() *Config { return r.recorder.config.Load() }

var ownChecksum = regexp.MustCompile(`checksum: ([^\n]{0,64})`)

// Checksum returns YuniKorn's checksum of a text, and the one that the text itself states, if any.
func Checksum(text []byte) (computed, stated string) {
	sum := sha256.New()
	if at := ownChecksum.FindSubmatchIndex(text); at != nil {
		sum.Write(text[:at[0]])
		stated = string(text[at[2]:at[3]])
		text = text[at[1]:]
	}
	sum.Write(text)
	return fmt.Sprintf("%X", sum.Sum(nil)), stated
}
