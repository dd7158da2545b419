package usage

import (
	"cmp"
	"encoding/binary"
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Key is whose usage a row has, and where.
type Key struct {
	Queue, User string
	// Group is the one that limits counted the work under, if any.
	Group           string
	Namespace, Pool string
}

func (k *Key) parts() [5]*string {
	return [...]*string{&k.Queue, &k.User, &k.Group, &k.Namespace, &k.Pool}
}

func (k Key) compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Queue, other.Queue), cmp.Compare(k.User, other.User), cmp.Compare(k.Group, other.Group),
		cmp.Compare(k.Namespace, other.Namespace), cmp.Compare(k.Pool, other.Pool))
}

// Kind is a kind of hours.
type Kind uint8

// The kinds.
const (
	Used     Kind = iota // by pods, from their binding to their end
	Held                 // for members of a gang that did not run yet
	Withheld             // left idle for a gang with a reservation
	Lost                 // the whole run of each evicted pod, which is in Used too; it is entered on the day of the eviction
	kinds
)

func (k Kind) String() string { return [...]string{"used", "held", "withheld", "lost"}[k] }

// Cell is the hours of one kind and one resource.
type Cell struct {
	Kind     Kind
	Resource string
	Hours    resource.Hours
}

// Row has at most one cell of each kind and resource.
type Row []Cell

// Add adds a cell's hours.
func (r *Row) Add(cell Cell) {
	if cell.Hours.IsZero() {
		return
	}
	for i := range *r {
		if own := &(*r)[i]; own.Kind == cell.Kind && own.Resource == cell.Resource {
			own.Hours = own.Hours.Plus(cell.Hours)
			return
		}
	}
	*r = append(*r, cell)
}

// AddAll adds all hours of another row.
func (r *Row) AddAll(other Row) {
	for _, cell := range other {
		r.Add(cell)
	}
}

// addFor adds some amounts for some milliseconds.
func (r *Row) addFor(kind Kind, amounts resource.List, millis int64) {
	for _, amount := range amounts {
		r.Add(Cell{kind, amount.Name, resource.HoursOf(amount.Value, millis)})
	}
}

// Hours returns those of a kind by resource, as people count them. It is nil if there are none.
func (r Row) Hours(kind Kind) map[string]float64 {
	var hours map[string]float64
	for _, cell := range r {
		if cell.Kind != kind || cell.Hours.IsZero() {
			continue
		}
		if hours == nil {
			hours = map[string]float64{}
		}
		hours[cell.Resource] = cell.Hours.In(cell.Resource)
	}
	return hours
}

// Rows are rows by some key.
type Rows[K comparable] map[K]*Row

// At returns the row with a key, which it adds if need be.
func (rows Rows[K]) At(key K) *Row {
	row := rows[key]
	if row == nil {
		row = &Row{}
		rows[key] = row
	}
	return row
}

// Sheet is the usage of a day or a month. It never changes, and nil is an empty one.
//
// It stays in the form in which it is stored, which takes a fifth of the memory of its rows.
// All numbers are varints. First comes the number of names, and each with its length before it. Then come
// the rows to the end: the indexes of a key's five names, the number of cells, and for each cell
// the index of its resource times four plus its kind, and its hours.
type Sheet []byte

func encode(rows Rows[Key]) Sheet {
	if len(rows) == 0 {
		return nil
	}
	var names, body []byte
	indexes := map[string]uint64{}
	indexOf := func(name string) uint64 {
		index, known := indexes[name]
		if !known {
			index = uint64(len(indexes))
			indexes[name] = index
			names = binary.AppendUvarint(names, uint64(len(name)))
			names = append(names, name...)
		}
		return index
	}
	for _, key := range slices.SortedFunc(maps.Keys(rows), Key.compare) {
		for _, part := range key.parts() {
			body = binary.AppendUvarint(body, indexOf(*part))
		}
		row := *rows[key]
		body = binary.AppendUvarint(body, uint64(len(row)))
		for _, cell := range row {
			body = binary.AppendUvarint(body, indexOf(cell.Resource)*uint64(kinds)+uint64(cell.Kind))
			body = cell.Hours.Append(body)
		}
	}
	return slices.Concat(binary.AppendUvarint(nil, uint64(len(indexes))), names, body)
}

// Rows yields each row, which is valid until the next.
func (s Sheet) Rows() iter.Seq2[Key, Row] {
	return func(yield func(Key, Row) bool) { (&sheetReader{rest: s}).each(yield) }
}

// Check returns an error if the bytes are no sheet.
func (s Sheet) Check() error {
	r := &sheetReader{rest: s}
	r.each(func(Key, Row) bool { return true })
	if r.failed {
		return errors.New("it is no sheet of usage")
	}
	return nil
}

func (s Sheet) addTo(rows Rows[Key]) {
	for key, row := range s.Rows() {
		rows.At(key).AddAll(row)
	}
}

// sheetReader reads only zeros once it has failed.
type sheetReader struct {
	rest   []byte
	names  []string
	failed bool
}

func (r *sheetReader) each(yield func(Key, Row) bool) {
	if len(r.rest) == 0 {
		return
	}
	for range r.count() {
		length := r.count()
		r.names = append(r.names, string(r.rest[:length]))
		r.rest = r.rest[length:]
	}
	var row Row
	for len(r.rest) > 0 {
		var key Key
		for _, part := range key.parts() {
			*part = r.name(r.number())
		}
		row = row[:0]
		for range r.count() {
			row = append(row, r.cell())
		}
		if r.failed || !yield(key, row) {
			return
		}
	}
}

func (r *sheetReader) fail() {
	r.failed = true
	r.rest = nil
}

// skip passes some bytes that were read. With none, the reading has failed.
func (r *sheetReader) skip(n int) {
	if n <= 0 {
		r.fail()
		return
	}
	r.rest = r.rest[n:]
}

func (r *sheetReader) number() uint64 {
	value, n := binary.Uvarint(r.rest)
	r.skip(n)
	return value
}

// count reads a number of things, each of which takes a byte or more.
func (r *sheetReader) count() uint64 {
	count := r.number()
	if count > uint64(len(r.rest)) {
		r.fail()
		return 0
	}
	return count
}

func (r *sheetReader) name(index uint64) string {
	if index >= uint64(len(r.names)) {
		r.fail()
		return ""
	}
	return r.names[index]
}

func (r *sheetReader) cell() Cell {
	tag := r.number()
	hours, n := resource.ReadHours(r.rest)
	r.skip(n)
	return Cell{Kind(tag % uint64(kinds)), r.name(tag / uint64(kinds)), hours}
}
