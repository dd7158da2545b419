// Package groups finds the groups of a user, in the operating system or in an
// LDAP directory, for pods that name none themselves.
//
// Answers are cached, a user has at most one look-up in flight, and look-ups
// run side by side, so a slow one delays only those who wait for that user,
// until MaxConcurrent are slow at once.
package groups

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/allot-scheduler/allot/internal/core/queue"
)

const (
	// AnswerTTL is how long a user's groups are remembered.
	AnswerTTL = 300 * time.Second
	// FailureTTL is how long a failure is remembered, and so the soonest that
	// another try can give another result.
	FailureTTL = 30 * time.Second
	// MaxCached is the most users remembered; the least recently used go first.
	MaxCached = 10_000
	// MaxConcurrent is the most look-ups in flight for each resolver.
	MaxConcurrent = 16

	// maxQueueing is how long a look-up waits for its turn.
	maxQueueing = 30 * time.Second
	// maxWait frees the callers of a look-up that cannot be interrupted, as the
	// operating system's cannot.
	maxWait = time.Minute
)

var (
	errBusy     = errors.New("too many other look-ups are waiting for an answer")
	errNoAnswer = errors.New("no answer within " + maxWait.String())
)

// Directory looks up groups. It is safe for concurrent use.
type Directory struct {
	sources map[queue.Resolver]*source
	answers *cache.LRUExpireCache
	flights singleflight.Group
}

type source struct {
	find  func(user string) ([]string, error)
	turns chan struct{}
}

type answer struct {
	groups []string
	err    error
}

// New returns a Directory whose LDAP settings are the files in ldapDir. They
// are read at each LDAP search and not before, so they may change or be absent.
func New(ldapDir string) *Directory {
	return newDirectory(findInOS, func(user string) ([]string, error) { return findInLDAP(ldapDir, user) })
}

func newDirectory(inOS, inLDAP func(user string) ([]string, error)) *Directory {
	return &Directory{
		sources: map[queue.Resolver]*source{
			queue.OS:   {inOS, make(chan struct{}, MaxConcurrent)},
			queue.LDAP: {inLDAP, make(chan struct{}, MaxConcurrent)},
		},
		answers: cache.NewLRUExpireCache(MaxCached),
	}
}

// Lookup returns a user's groups, the primary one first, in a slice that the
// caller owns. It blocks for a minute at most. When ctx ends it returns at
// once, and the look-up goes on for other callers and the cache.
//
// A user whom LDAP does not know has no groups. One whom the operating system
// does not know is an error.
func (d *Directory) Lookup(ctx context.Context, resolver queue.Resolver, user string) ([]string, error) {
	from, ok := d.sources[resolver]
	if !ok {
		return nil, fmt.Errorf("unknown resolver %q", resolver)
	}
	key := string(resolver) + ":" + user
	found, ok := d.cached(key)
	if !ok {
		select {
		case result := <-d.flights.DoChan(key, func() (any, error) { return d.fetch(from, key, user), nil }):
			found, _ = result.Val.(answer)
		case <-time.After(maxWait):
			found.err = errNoAnswer
		case <-ctx.Done():
			found.err = ctx.Err()
		}
	}
	if found.err != nil {
		return nil, fmt.Errorf("looking up the groups of %q (%s): %w", user, resolver, found.err)
	}
	return slices.Clone(found.groups), nil
}

func (d *Directory) cached(key string) (answer, bool) {
	value, _ := d.answers.Get(key)
	found, ok := value.(answer)
	return found, ok
}

func (d *Directory) fetch(from *source, key, user string) answer {
	if found, ok := d.cached(key); ok {
		return found // Another look-up has filled the cache since the caller checked it.
	}
	select {
	case from.turns <- struct{}{}:
		defer func() { <-from.turns }()
	case <-time.After(maxQueueing):
		return answer{err: errBusy}
	}
	groups, err := from.find(user)
	ttl := AnswerTTL
	if err != nil {
		ttl = FailureTTL
	}
	found := answer{distinct(groups), err}
	d.answers.Add(key, found, ttl)
	return found
}

// distinct keeps the first of each name, since the order says which is primary.
func distinct(names []string) []string {
	seen := make(map[string]bool, len(names))
	return slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}
