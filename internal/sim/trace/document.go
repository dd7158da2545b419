package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"
)

// document walks JSON token by token, so that no object is ever in memory whole.
// Each method reads one value. A null counts as absent.
type document struct {
	in      *input
	decoder *jsontext.Decoder
	keys    map[string]string // saves an allocation for each
}

func newDocument(in *input) *document {
	d := &document{in: in, decoder: jsontext.NewDecoder(in, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)), keys: map[string]string{}}
	in.parsed = d.decoder.InputOffset
	return d
}

// line is that of the last token.
func (d *document) line() int {
	return 1 + d.in.lines - bytes.Count(d.decoder.UnreadBuffer(), []byte{'\n'})
}

// fail gives an error the line of the last token. A syntax error gets its own line.
func (d *document) fail(field string, err error) error {
	line := d.line()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		unread := d.decoder.UnreadBuffer()
		before := min(max(syntax.ByteOffset-d.decoder.InputOffset(), 0), int64(len(unread)))
		line += bytes.Count(unread[:before], []byte{'\n'})
		err = fmt.Errorf("not valid JSON: %w", syntax.Err)
	}
	return d.in.wrap(line, field, err)
}

// objects calls each for every top-level value. For a top-level list it calls each for the items.
func (d *document) objects(each func() error) error {
	for {
		var err error
		switch d.decoder.PeekKind() {
		case 0:
			_, err = d.decoder.ReadToken()
			if err == io.EOF { //nolint:errorlint // Only the bare error is a clean end.
				return nil
			}
		case '[':
			err = d.list(each)
		default:
			err = each()
		}
		if err != nil {
			return d.fail("", err)
		}
	}
}

func (d *document) expect(kind jsontext.Kind, what string) error {
	token, err := d.decoder.ReadToken()
	if err == nil && token.Kind() != kind {
		return fmt.Errorf("%.40q is where %s should be", token.String(), what)
	}
	return err
}

// object calls member for each key, which must read or skip the value.
func (d *document) object(member func(key string) error) error {
	if err := d.expect('{', "an object"); err != nil {
		return err
	}
	for d.decoder.PeekKind() != '}' {
		key, err := d.key()
		if err != nil {
			return err
		}
		if d.decoder.PeekKind() == 'n' {
			err = d.skip()
		} else {
			err = member(key)
		}
		if err != nil {
			return d.fail(key, err)
		}
	}
	return d.expect('}', "the object's end")
}

func (d *document) key() (string, error) {
	raw, err := d.decoder.ReadValue()
	if key, ok := d.keys[string(raw)]; ok || err != nil {
		return key, err
	}
	text, err := jsontext.AppendUnquote(nil, raw)
	if err == nil {
		err = checkName(string(text))
	}
	if err != nil {
		return "", err
	}
	const most = 1000
	if len(d.keys) < most {
		d.keys[string(raw)] = string(text)
	}
	return string(text), nil
}

func (d *document) list(each func() error) error {
	if err := d.expect('[', "a list"); err != nil {
		return err
	}
	for d.decoder.PeekKind() != ']' {
		if err := each(); err != nil {
			return err
		}
	}
	return d.expect(']', "the list's end")
}

func (d *document) skip() error { return d.decoder.SkipValue() }

// scalar returns a string or a number as text, which lasts until the next read.
func (d *document) scalar(what string) ([]byte, error) {
	if kind := d.decoder.PeekKind(); kind != '"' && kind != '0' {
		return nil, d.expect('"', what)
	}
	raw, err := d.decoder.ReadValue()
	switch {
	case err != nil || raw[0] != '"':
		return raw, err
	case bytes.IndexByte(raw, '\\') < 0:
		return raw[1 : len(raw)-1], nil
	}
	return jsontext.AppendUnquote(nil, raw)
}

func (d *document) text(into *string) error {
	raw, err := d.scalar("a string")
	*into = norm.NFC.String(string(bytes.TrimSpace(raw)))
	if err != nil {
		return err
	}
	return checkName(*into)
}

// number reads a number within a range. As in YARN, it may be quoted.
func (d *document) number(into *float64, least, most float64) error {
	raw, err := d.scalar("a number")
	if err != nil {
		return err
	}
	if value, err := strconv.Atoi(string(raw)); err == nil && float64(value) >= least && float64(value) <= most {
		*into = float64(value)
		return nil
	}
	*into, err = parseNumber(string(raw), least, most)
	return err
}

func (d *document) whole(into *int, least, most int) error {
	var value float64
	err := d.number(&value, float64(least), float64(most))
	*into = int(value)
	if err == nil && float64(*into) != value {
		return fmt.Errorf("%v is not a whole number", value)
	}
	return err
}

// millis reads a time in milliseconds, which may be negative.
func (d *document) millis(into *time.Duration) error {
	var value float64
	most := float64(MaxTime.Milliseconds())
	err := d.number(&value, -most, most)
	*into = fromMillis(value)
	return err
}
