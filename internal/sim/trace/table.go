package trace

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// header is the row that names a table's columns.
type header struct {
	line, offset int // of its beginning
	comma        rune
	titles       []string // as the file writes them
	names        []string
}

// synonyms gives each column one name.
var synonyms = map[string]string{
	"job": "id", "job_id": "id", "submit_s": "submit", "submit_time": "submit", "submitted": "submit",
	"duration_s": "duration", "run_s": "duration", "runtime": "duration", "runtime_s": "duration", "run_time": "duration",
	"start_s": "start", "start_time": "start", "end_s": "end", "end_time": "end", "max_runtime_s": "max_runtime", "group": "groups",
}

func columnName(text string) string {
	text = strings.TrimSpace(text)
	// A resource's name keeps its capitals. A domain never has any, so if it does here,
	// someone has changed the case of the whole title, and all of it is lowered.
	if domain, _, found := strings.Cut(text, "/"); found && domain != strings.ToLower(domain) {
		return strings.ToLower(text)
	} else if found || strings.HasPrefix(text, hugePagesPrefix) {
		return text
	}
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(" \t\r\n\u00a0_-()", r) })
	name := strings.Join(words, "_")
	for _, names := range []map[string]string{synonyms, resourceNames} {
		if usual, ok := names[name]; ok {
			return usual
		}
	}
	return name
}

func newCSVReader(from io.Reader, comma rune) *csv.Reader {
	r := csv.NewReader(from)
	r.Comma = comma
	r.FieldsPerRecord = -1
	r.ReuseRecord = true
	r.TrimLeadingSpace = comma != '\t'
	return r
}

// findHeader returns the first row whose names a table accepts, past any titles.
func findHeader(in *input, accepts func(names []string) bool) (header, bool) {
	const mostLines = 100
	h := header{line: 1}
	for line := range bytes.Lines(in.head) {
		for _, comma := range ",;\t|" {
			h.comma = comma
			h.titles, _ = newCSVReader(bytes.NewReader(in.head[h.offset:]), h.comma).Read() // A title need not be a valid row.
			h.names = make([]string, len(h.titles))
			for i, title := range h.titles {
				h.titles[i] = strings.TrimSpace(title)
				h.names[i] = columnName(title)
			}
			if len(h.names) > 1 && len(bytes.TrimSpace(line)) > 0 && accepts(h.names) {
				return h, true
			}
		}
		h.line++
		h.offset += len(line)
		if h.line > mostLines {
			break
		}
	}
	return h, false
}

func hasAll(names []string, wanted ...string) bool {
	return !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(names, name) })
}

// table reads rows by the names of their columns. Its getters return their
// fallback for an empty cell, and keep the row's first error for each to return.
type table struct {
	header
	in      *input
	reader  *csv.Reader
	columns map[string]int
	row     []string
	err     error
}

func newTable(in *input, accepts func([]string) bool, needs string) (*table, error) {
	h, ok := findHeader(in, accepts)
	if !ok {
		return nil, in.errorf(0, "", "no header with the columns %s is near its start", needs)
	}
	t := &table{header: h, in: in, columns: map[string]int{}}
	for i, name := range h.names {
		if _, twice := t.columns[name]; twice && name != "" {
			return nil, in.errorf(h.line, h.titles[i], "another column means the same")
		}
		t.columns[name] = i
	}
	if _, err := in.text.Discard(h.offset); err != nil {
		return nil, in.wrap(0, "", err)
	}
	t.reader = newCSVReader(in, h.comma)
	in.parsed = t.reader.InputOffset
	_, err := t.reader.Read()
	return t, in.wrap(h.line, "", err)
}

// each calls visit for every row that is neither empty nor the header again.
func (t *table) each(visit func() error) error {
	for {
		var err error
		t.row, err = t.reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if parse, ok := errors.AsType[*csv.ParseError](err); ok {
			return t.in.wrap(t.line-1+parse.StartLine, t.titleOf(len(t.row)), parse.Err)
		} else if err != nil {
			return t.in.wrap(t.line+t.in.lines, "", err)
		}
		used := 0
		for i, cell := range t.row {
			t.row[i] = strings.TrimSpace(cell)
			if t.row[i] != "" {
				used = i + 1
			}
		}
		switch {
		case used == 0 || t.repeatsHeader():
			continue
		case used > len(t.names):
			err = fmt.Errorf("the row has %d cells, and the header %d; quote any cell that holds a %q", used, len(t.names), t.comma)
		case totalPattern.MatchString(t.row[0]):
			err = fmt.Errorf("%.40q begins what looks like a row of totals; remove the row, or rename it", t.row[0])
		default:
			err = visit()
		}
		if t.err != nil {
			return t.err
		} else if err != nil {
			return t.in.wrap(t.rowLine(), "", err)
		}
	}
}

func (t *table) repeatsHeader() bool {
	return slices.EqualFunc(t.row, t.names, func(cell, name string) bool { return columnName(cell) == name })
}

func (t *table) titleOf(column int) string {
	if column < len(t.names) {
		return t.titles[column]
	}
	return ""
}

func (t *table) rowLine() int {
	line, _ := t.reader.FieldPos(0)
	return t.line - 1 + line
}

func (t *table) check(name string, err error) {
	if t.err == nil && err != nil {
		if column, ok := t.columns[name]; ok {
			name = t.titles[column]
		}
		t.err = t.in.wrap(t.rowLine(), name, err)
	}
}

func (t *table) text(name string) string {
	column, ok := t.columns[name]
	if !ok || column >= len(t.row) {
		return ""
	}
	t.check(name, checkName(t.row[column]))
	return strings.Clone(norm.NFC.String(t.row[column])) // A substring would keep the whole row in memory.
}

func (t *table) require(names ...string) {
	for _, name := range names {
		if t.text(name) == "" {
			t.check(name, errors.New("it is empty"))
		}
	}
}

var (
	totalPattern = regexp.MustCompile(`^(?i:(grand |sub)?totals?:?)$`)
	groupedPoint = regexp.MustCompile(`^-?[1-9]\d{0,2}(\.\d{3})+$`)
	decimalComma = regexp.MustCompile(`^-?\d+,\d+ ?[A-Za-z]*$`)
	groupedComma = regexp.MustCompile(`^-?[1-9]\d{0,2}(,\d{3})+(\D|$)`)
)

// numeric returns a cell with a decimal point for its comma.
func (t *table) numeric(name string) string {
	text := t.text(name)
	switch {
	case !strings.Contains(text, ","):
	case groupedComma.MatchString(text):
		t.check(name, fmt.Errorf("the comma in %.40q may mark thousands or decimals; write the number without it, or with a point", text))
	case decimalComma.MatchString(text):
		return strings.Replace(text, ",", ".", 1)
	}
	return text
}

func cell[T any](t *table, name string, fallback T, parse func(string) (T, error)) T {
	text := t.numeric(name)
	if text == "" {
		return fallback
	}
	value, err := parse(text)
	t.check(name, err)
	return value
}

func (t *table) whole(name string, fallback, least, most int) int {
	return cell(t, name, fallback, func(text string) (int, error) {
		if groupedPoint.MatchString(text) {
			return 0, fmt.Errorf("the point in %.40q may mark thousands or decimals; write the number without it", text)
		}
		return parseWhole(text, least, most)
	})
}

func (t *table) span(name string) time.Duration { return cell(t, name, 0, parseSpan) }

func (t *table) flag(name string, otherwise bool) bool {
	return cell(t, name, otherwise, func(text string) (bool, error) {
		switch strings.ToLower(text) {
		case "true", "yes", "y", "t", "1":
			return true, nil
		case "false", "no", "n", "f", "0":
			return false, nil
		}
		return false, fmt.Errorf("%.40q is neither true nor false", text)
	})
}
