package yarn

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/allot-scheduler/allot/internal/text"
)

// The classifications of Amazon EMR that bear on scheduling.
const (
	schedulerClass = "capacity-scheduler"
	siteClass      = "yarn-site"
)

// emrReader finds classifications at any depth of a JSON text, so it reads what
// --configurations takes, what describe-cluster prints, and a CloudFormation template.
type emrReader struct {
	*converter
	input   []byte
	decoder *jsontext.Decoder
	// The byte at offset is on line.
	offset, line int
	properties   int
	found        bool
}

func (c *converter) readEMR(input []byte) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(input), jsontext.AllowDuplicateNames(true))
	r := &emrReader{converter: c, input: input, decoder: decoder, line: 1}
	var err error
	for err == nil && !c.failed() {
		err = r.value()
	}
	syntax, malformed := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case c.failed():
	case malformed:
		c.refuseLine(r.lineAt(syntax.ByteOffset), "malformed JSON: %s", text.Clip(syntax.Err.Error(), 200))
	case !errors.Is(err, io.EOF):
		c.refuseLine(r.line, "malformed JSON: %v", err)
	case !r.found:
		c.refuseLine(0, "the JSON has no Classification %s, as a configuration of Amazon EMR would", schedulerClass)
	case c.byKey[keyPrefix+"root.queues"] == nil:
		c.refuseLine(0, "the classification %s does not set %sroot.queues; EMR takes what it leaves out from "+
			"/etc/hadoop/conf/capacity-scheduler.xml on the primary node, so convert that file", schedulerClass, keyPrefix)
	}
}

// lineAt counts on from the last call, so that all calls together read the text once.
func (r *emrReader) lineAt(offset int64) int {
	end := max(r.offset, min(int(offset), len(r.input)))
	r.line += bytes.Count(r.input[r.offset:end], []byte("\n"))
	r.offset = end
	return r.line
}

func (r *emrReader) value() error {
	token, err := r.decoder.ReadToken()
	switch {
	case err != nil:
		return err
	case token.Kind() == '{':
		return r.object()
	case token.Kind() == '[':
		return r.until(']', r.value)
	}
	return nil
}

// until reads the members of a list or an object, and its end.
func (r *emrReader) until(end jsontext.Kind, member func() error) error {
	for r.decoder.PeekKind() != end && !r.failed() {
		if err := member(); err != nil {
			return err
		}
	}
	_, err := r.decoder.ReadToken()
	return err
}

func (r *emrReader) key() (string, error) {
	token, err := r.decoder.ReadToken()
	if err != nil {
		return "", err
	}
	return token.String(), nil
}

// object takes in an object's properties if it is a classification. EMR's console writes the keys in lower case.
func (r *emrReader) object() error {
	var class setting
	var properties []*setting
	err := r.until('}', func() error {
		key, err := r.key()
		if err != nil {
			return err
		}
		key = strings.ToLower(key)
		switch {
		case key == "classification" && r.decoder.PeekKind() == '"':
			return r.scalar(&class)
		case (key == "properties" || key == "configurationproperties") && r.decoder.PeekKind() == '{':
			properties, err = r.settings()
			return err
		}
		return r.value()
	})
	if err == nil && class.value != "" {
		r.classify(class, properties)
	}
	return err
}

// settings reads an object. It looks into members that are no scalars, since CloudFormation calls a resource's fields Properties too.
func (r *emrReader) settings() ([]*setting, error) {
	if _, err := r.decoder.ReadToken(); err != nil {
		return nil, err
	}
	var all []*setting
	err := r.until('}', func() error {
		key, err := r.key()
		if err != nil {
			return err
		}
		s := &setting{key: key, line: r.lineAt(r.decoder.InputOffset())}
		all = append(all, s)
		r.properties++
		if r.properties > MaxSettings {
			r.refuseTooMany(s.line)
		}
		if slices.Contains([]jsontext.Kind{'{', '['}, r.decoder.PeekKind()) {
			s.nested = true
			return r.value()
		}
		return r.scalar(s)
	})
	return all, err
}

// scalar reads a number or a boolean as it is written, and null as empty.
func (r *emrReader) scalar(into *setting) error {
	token, err := r.decoder.ReadToken()
	if err != nil {
		return err
	}
	into.line = r.lineAt(r.decoder.InputOffset())
	if token.Kind() != 'n' {
		into.value = token.String()
	}
	return nil
}

func (r *emrReader) classify(class setting, properties []*setting) {
	name := strings.TrimSpace(class.value)
	if name != schedulerClass && name != siteClass {
		r.noteLine(class.line, "dropped: the classification %s is not about the scheduler", text.Quote(name))
		return
	}
	r.found = r.found || name == schedulerClass
	for _, s := range properties {
		if s.nested {
			r.refuse(s, "the value is a list or an object; write it as one string")
		}
		r.set(s)
	}
}
