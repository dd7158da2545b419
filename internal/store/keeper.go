package store

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/rand"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/allot-scheduler/allot/internal/calendar"
	"github.com/allot-scheduler/allot/internal/usage"
)

// ErrSuperseded says that the store has usage which the Keeper has not read. It must Load again, and go on from that.
var ErrSuperseded = errors.New("the store has usage that this leader has not read")

// Keeper reads and writes the records of usage. It is not safe for concurrent use.
//
// The record of the open day is the one that commits. Closed sheets are written before it,
// and count only if it says that their time is over. So a crash between two writes counts nothing twice.
type Keeper struct {
	configMaps corev1.ConfigMapInterface
	report     func(configMap string, err error)
	writer     string
	// loaded is the checkpoint that Load has found, without its lists.
	loaded   aboutUsage
	archives [len(ArchiveFormats)]archiveState
	// blindSince is when the stored open day was found unreadable, or zero.
	blindSince time.Time
	// superseded is the checkpoint of the last Save, if that has returned ErrSuperseded.
	superseded *Checkpoint
}

type archiveState struct {
	unread bool // Load could not read it
	// current is the open day of the books that it was last made equal to.
	current calendar.Date
}

// NewKeeper returns a keeper that reports how each attempt to keep a record up to date has ended. It sends nothing.
func NewKeeper(configMaps corev1.ConfigMapInterface, report func(configMap string, err error)) *Keeper {
	return &Keeper{configMaps: configMaps, report: report, writer: rand.String(16)}
}

// Load returns all that can be read. It fails only for a fault that may pass.
// If no open day is stored, the books are counted up to the start of today in a zone.
func (k *Keeper) Load(ctx context.Context, now time.Time, zone *time.Location) (*Checkpoint, error) {
	open, err := UsageFormat.In(k.configMaps).Load(ctx)
	blind := err != nil
	if blind && !Lasting(err) {
		k.report(UsageFormat.ConfigMap, err)
		return nil, err
	}
	closed, err := k.loadArchives(ctx)
	if err != nil {
		k.report(UsageFormat.ConfigMap, err)
		return nil, err
	}
	k.loaded = aboutOf(open)
	if open == nil {
		open = &Checkpoint{Books: booksAfter(closed, calendar.DateOf(now, zone), zone)}
	}
	books := open.Books
	books.Months = closed.Months
	maps.DeleteFunc(books.Months, func(first calendar.Date, _ usage.Sheet) bool {
		return first < books.OldestMonth() || calendar.Month.Next(first) > books.Today
	})
	for day, sheet := range closed.Days {
		if day >= books.OldestDay() && day < books.Today {
			books.Days[day] = sheet
		}
	}
	open = k.withUnstored(open, now)
	k.blindSince = time.Time{}
	if blind {
		k.blindSince = now
	}
	return open, nil
}

// withUnstored joins what was read to what this leader has counted and could not store, so that mending the store loses a day at most.
// Two counts of one day may overlap, so only one is kept: the store's, unless the leader has counted for longer than a day without it.
func (k *Keeper) withUnstored(stored *Checkpoint, now time.Time) *Checkpoint {
	own := k.superseded
	k.superseded = nil
	switch {
	case own == nil:
	case !k.blindSince.IsZero() && now.Sub(k.blindSince) > 24*time.Hour:
		stored.Books = own.Books.FilledFrom(stored.Books)
	default:
		stored.Books = stored.Books.FilledFrom(own.Books)
	}
	return stored
}

// booksAfter opens the day after the last closed one, so that the meter closes any month that has ended since.
func booksAfter(closed *Archive, today calendar.Date, zone *time.Location) *usage.Books {
	books := &usage.Books{Today: today, Until: today.Start(zone).UnixMilli(), Days: map[calendar.Date]usage.Sheet{}}
	if len(closed.Days) > 0 {
		books.Today = slices.Max(slices.Collect(maps.Keys(closed.Days))) + 1
	}
	return books
}

func (k *Keeper) loadArchives(ctx context.Context) (*Archive, error) {
	const atOnce = 8
	var found [len(ArchiveFormats)]*Archive
	var reading errgroup.Group
	reading.SetLimit(atOnce)
	for i, format := range ArchiveFormats {
		reading.Go(func() (err error) {
			found[i], err = format.In(k.configMaps).Load(ctx)
			k.archives[i] = archiveState{unread: err != nil}
			if Lasting(err) {
				return nil
			}
			return err
		})
	}
	err := reading.Wait()
	all := newArchive()
	for _, archive := range found {
		if archive != nil {
			maps.Copy(all.Days, archive.Days)
			maps.Copy(all.Months, archive.Months)
		}
	}
	return all, err
}

// Save stores a checkpoint that goes on from the last Load. A record of closed sheets
// that cannot be written until someone acts is reported, and holds up no other.
func (k *Keeper) Save(ctx context.Context, c *Checkpoint) error {
	err := k.save(ctx, c)
	if errors.Is(err, ErrSuperseded) {
		k.superseded = c
	} else {
		k.report(UsageFormat.ConfigMap, err)
	}
	if err == nil {
		k.blindSince = time.Time{}
	}
	return err
}

func (k *Keeper) save(ctx context.Context, c *Checkpoint) error {
	record := UsageFormat.In(k.configMaps)
	stored, err := record.Load(ctx)
	if err != nil {
		return err
	}
	if stored != nil && stored.Writer != k.writer && aboutOf(stored) != k.loaded {
		return ErrSuperseded
	}
	var superseded error
	for i, archive := range archivesOf(c.Books) {
		if k.archives[i].current == c.Books.Today {
			continue
		}
		err := k.saveArchive(ctx, i, archive)
		k.report(ArchiveFormats[i].ConfigMap, err)
		switch {
		case err == nil:
			k.archives[i] = archiveState{current: c.Books.Today}
		case errors.Is(err, ErrSuperseded):
			superseded = err // It has been mended. The checkpoint is written first, so that the next Load loses nothing.
		case !Lasting(err):
			return err
		}
	}
	signed := *c
	signed.Writer = k.writer
	return cmp.Or(record.Save(ctx, &signed), superseded)
}

func (k *Keeper) saveArchive(ctx context.Context, i int, archive *Archive) error {
	record := ArchiveFormats[i].In(k.configMaps)
	stored, err := record.Load(ctx)
	switch {
	case err != nil:
		return err
	case stored != nil && k.archives[i].unread:
		return ErrSuperseded
	case len(archive.Days)+len(archive.Months) == 0:
		return record.Save(ctx, nil)
	}
	return record.Save(ctx, archive)
}
