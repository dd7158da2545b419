package trace

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/allot-scheduler/allot/internal/text"
)

// headSize is how much of a file tells its format, and must contain a table's header.
const headSize = 1 << 16

// Error is a fault in a file.
type Error struct {
	File  string
	Line  int    // 0 if it is about the whole file
	Field string // may be empty
	Err   error
}

func (e *Error) Error() string {
	where := e.File
	if e.Line > 0 {
		where += ":" + strconv.Itoa(e.Line)
	}
	if e.Field != "" {
		where += ": " + text.Safe(e.Field)
	}
	return where + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// input is the text of a file.
type input struct {
	name string
	text *bufio.Reader
	head []byte
	// parsed, if it is set, says how much of the text the parser has got past.
	parsed func() int64
	read   int64
	lines  int // that have ended in what was read
}

func open(name string, from io.Reader) (*input, error) {
	in := &input{name: name}
	raw := bufio.NewReaderSize(from, headSize)
	from = raw
	if magic, _ := raw.Peek(2); string(magic) == "\x1f\x8b" { // An error comes again with the next read.
		var err error
		from, err = gzip.NewReader(raw)
		if err != nil {
			return nil, in.wrap(0, "", err)
		}
	}
	in.text = bufio.NewReaderSize(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), headSize)
	head, err := in.text.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, in.wrap(0, "", err)
	}
	in.head = bytes.Clone(head)
	if len(bytes.TrimSpace(head)) == 0 && err != nil {
		return nil, in.errorf(0, "", "it is empty")
	}
	if bytes.Count(head, []byte{'\r'}) > 1 && !bytes.Contains(head, []byte{'\n'}) && !in.isJSON() {
		return nil, in.errorf(0, "", "its lines end in a bare carriage return; save it with Unix or Windows line ends")
	}
	return in, nil
}

var errLongRecord = fmt.Errorf("a row or a value is longer than the limit of %d MiB; a quote may be left open", MaxRecord>>20)

func (in *input) Read(p []byte) (int, error) {
	if in.parsed != nil && in.read-in.parsed() > MaxRecord {
		return 0, errLongRecord
	}
	n, err := in.text.Read(p[:min(len(p), headSize)])
	in.read += int64(n)
	in.lines += bytes.Count(p[:n], []byte{'\n'})
	return n, err
}

// wrap says where an error is, unless that is said already.
func (in *input) wrap(line int, field string, err error) error {
	if _, located := errors.AsType[*Error](err); located || err == nil {
		return err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the file ends too early")
	}
	return &Error{in.name, line, field, err}
}

func (in *input) errorf(line int, field, format string, args ...any) error {
	return &Error{in.name, line, field, fmt.Errorf(format, args...)}
}

func (in *input) isJSON() bool {
	rest, found := bytes.CutPrefix(bytes.TrimSpace(in.head), []byte("["))
	if found {
		rest = bytes.TrimSpace(rest)
	}
	return bytes.HasPrefix(rest, []byte("{"))
}

// detect tells a trace's format from its beginning.
func detect(in *input) (Format, error) {
	if in.isJSON() {
		return detectJSON(in)
	}
	if _, ok := findHeader(in, isOpenBPods); ok {
		return OpenB, nil
	}
	if looksLikeSWF(in.head) {
		return SWF, nil
	}
	if _, ok := findHeader(in, isJobs); ok {
		return CSV, nil
	}
	for _, pair := range [][2]string{{"submit", "duration"}, {"duration", "submit"}} {
		if h, ok := findHeader(in, func(names []string) bool { return hasAll(names, pair[0]) }); ok {
			return "", in.errorf(h.line, pair[1], "the header has no such column")
		}
	}
	if _, ok := findHeader(in, func(names []string) bool { return isNodes(names) || isOpenBNodes(names) }); ok {
		return "", in.errorf(0, "", "it lists nodes, or its header lacks the columns submit and duration; give nodes with --nodes")
	}
	return "", in.errorf(0, "", "it is in none of the formats %v; a CSV needs a header with the columns submit and duration", Formats)
}

// detectJSON goes by the first key that only one format has.
func detectJSON(in *input) (Format, error) {
	var format Format
	nodes := false
	told := errors.New("told")
	d := newDocument(&input{name: in.name, text: bufio.NewReader(bytes.NewReader(in.head))})
	err := d.objects(func() error {
		return d.object(func(key string) error {
			switch key {
			case "workloads", "num_jobs", "num_nodes", "rand_seed":
				format = Synth
			case "jobID", "mapTasks", "reduceTasks", "submitTime":
				format = Rumen
			case "rack":
				nodes = true
			default:
				if !strings.HasPrefix(key, "job.") && !strings.HasPrefix(key, "num.") && !strings.HasPrefix(key, "am.") {
					return d.skip()
				}
				format = SLS
			}
			return told
		})
	})
	switch {
	case format != "":
		return format, nil
	case nodes:
		return "", in.errorf(0, "", "it lists nodes, not jobs; give it with --nodes")
	case err != nil && len(in.head) < headSize:
		return "", err
	}
	return "", in.errorf(0, "", "it is JSON, but has no key of an SLS, SYNTH or Rumen trace near its start; name one with --format")
}
