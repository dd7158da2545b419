package yarn

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/text"
)

// read takes in the settings of a text in any form.
func (c *converter) read(input []byte) {
	if len(input) > config.MaxSize {
		c.refuseLine(0, "the text is larger than the limit of %d MiB", config.MaxSize>>20)
		return
	}
	input, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), input)
	switch {
	case err != nil:
		c.refuseLine(0, "the text cannot be decoded: %v", err)
	case bytes.HasPrefix(bytes.TrimSpace(input), []byte("<")):
		c.readXML(input)
	case isJSON(input):
		c.readEMR(input)
	default:
		c.readLines(string(input))
	}
	c.expandReferences()
}

// isJSON is not true of a heading such as [scheduler] above lines of key=value. It is true of
// EMR's JSON below a comment, so that the comment is named as the fault.
func isJSON(input []byte) bool {
	start := bytes.TrimSpace(input)
	return jsonStart.Match(start) || bytes.Contains(input, []byte(`"Classification"`)) || bytes.Contains(input, []byte(`"classification"`))
}

var jsonStart = regexp.MustCompile(`^(\{|\[\s*([^\w\s]|\d|$))`)

// readLines reads the form that Ambari shows. A value is all that follows the
// first =, since blanks matter in an ACL.
func (c *converter) readLines(input string) {
	number := 0
	for line := range strings.Lines(input) {
		number++
		key, value, ok := strings.Cut(strings.TrimLeft(strings.TrimRight(line, "\r\n"), " \t"), "=")
		switch {
		case c.failed():
			return
		case strings.HasPrefix(key, "#") || !ok && key == "":
		case !ok:
			c.noteLine(number, "dropped: %s is not of the form key=value", text.Quote(key))
		case strings.HasSuffix(key, " "): // "key = value"
			c.set(&setting{key: key, value: strings.TrimPrefix(value, " "), line: number})
		default:
			c.set(&setting{key: key, value: value, line: number})
		}
	}
}

// readXML reads Hadoop's list of properties. Package xml knows only the five
// predefined entities, and never follows a reference out of the text.
func (c *converter) readXML(input []byte) {
	decoder := xml.NewDecoder(bytes.NewReader(input))
	// The text is decoded already, whatever its declaration says.
	decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil }
	for !c.failed() {
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return
		}
		if start, ok := token.(xml.StartElement); ok {
			err = c.readElement(decoder, start, line)
		}
		if err != nil {
			c.malformed(err, line)
		}
	}
}

func (c *converter) readElement(decoder *xml.Decoder, start xml.StartElement, line int) error {
	switch start.Name.Local {
	case "configuration":
		return nil
	case "property":
		return c.readProperty(decoder, start, line)
	case "include":
		c.noteLine(line, "dropped: an included file is not read; paste its properties in")
	default:
		c.noteLine(line, "dropped: the element %s is not a property", text.Quote(start.Name.Local))
	}
	return decoder.Skip()
}

func (c *converter) readProperty(decoder *xml.Decoder, start xml.StartElement, line int) error {
	var p struct {
		Names     []string   `xml:"name"`
		Values    []string   `xml:"value"`
		Final     string     `xml:"final"`
		NameAttr  string     `xml:"name,attr"`
		ValueAttr string     `xml:"value,attr"`
		FinalAttr string     `xml:"final,attr"`
		Nested    []struct{} `xml:"property"`
	}
	if err := decoder.DecodeElement(&p, &start); err != nil {
		return err
	}
	if len(p.Names) > 1 || len(p.Values) > 1 || len(p.Nested) > 0 {
		c.refuseLine(line, "the property holds more than one setting; give each a <property> of its own")
		return nil
	}
	c.set(&setting{
		key: cmp.Or(append(p.Names, p.NameAttr)...), value: cmp.Or(append(p.Values, p.ValueAttr)...),
		final: strings.TrimSpace(cmp.Or(p.Final, p.FinalAttr)) == "true", line: line,
	})
	return nil
}

func (c *converter) malformed(err error, line int) {
	message := err.Error()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		line = syntax.Line
		message = syntax.Msg
	}
	message = text.Clip(message, 200)
	if strings.Contains(message, "entity") {
		message += "; declared entities are not read, and a plain & is written &amp;"
	}
	c.refuseLine(line, "malformed XML: %s", message)
}
