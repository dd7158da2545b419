package yarn

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/text"
)

// configuration wraps properties, in which ~ stands for the common prefix, with one queue a.
func configuration(properties string) []byte {
	const queues = "<property><name>~root.queues</name><value>a</value></property>\n"
	return []byte(strings.ReplaceAll("<configuration>"+queues+properties+"</configuration>", "~", keyPrefix))
}

func TestUntidyXML(t *testing.T) {
	const thirty = "<property><name>~root.a.capacity</name><value>30</value></property>"
	for _, c := range []struct{ name, properties, note string }{
		{"line breaks", "<property><description>A <b>share</b></description><name>\n ~root.a.capacity\n</name><value>\n30\n</value></property>", ""},
		{"attributes", `<property name="~root.a.capacity" value="30"/>`, ""},
		{"comments and CDATA", "<property><name>~root.a.capacity</name><value>3<!-- 9 --><![CDATA[0]]></value></property>", ""},
		{"given twice", strings.Replace(thirty, "30", "10", 1) + "\n" + thirty, "line 2: root.a.capacity: dropped: the key is given again on line 3"},
		{"final", strings.Replace(thirty, "</value>", "</value><final>true</final>", 1) + strings.Replace(thirty, "30", "10", 1), "is final"},
		{"references", strings.Replace(thirty, "30", "${x}", 1) + `<property name="x" value="${y}0"/><property name="y" value="3"/>`, ""},
		{"a cycle", thirty + `<property name="x" value="${y}"/><property name="y" value="${x}"/>`, ""},
		{"no name", thirty + "<property><value>1</value></property>", "has no name"},
		{"a misspelt element", thirty + "<proprety><name>x</name></proprety>", `"proprety" is not a property`},
		{"Latin-1 in a description", thirty + "<property><name>x</name><description>caf\xe9</description></property>", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := convert(t, configuration(c.properties))
			result.notes(t, c.note)
			if got := capacityIn(result.Tree, result.Lookup("root.a"), 0); got != "30/30 100/100" {
				t.Errorf("the queue has %s", got)
			}
		})
	}
}

func TestMalformedXML(t *testing.T) {
	for properties, want := range map[string]string{
		"\n<property><name>x</value></property>":            "line 3: malformed XML",
		"<property><name>x</name><name>y</name></property>": "line 2: the property holds more than one setting",
	} {
		if _, err := Convert(configuration(properties)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestNothingOutsideTheTextIsRead(t *testing.T) {
	const outside = "outsider"
	path := filepath.Join(t.TempDir(), "other.xml")
	if err := os.WriteFile(path, []byte(outside), 0o600); err != nil {
		t.Fatal(err)
	}
	acl := func(value string) string {
		return "<property><name>~root.acl_submit_applications</name><value>" + value + "</value></property>"
	}
	doctype := `<!DOCTYPE configuration [<!ENTITY who SYSTEM "file://` + path + `">]>`
	_, err := Convert(append([]byte(doctype), configuration(acl("&who;"))...))
	if err == nil || !strings.Contains(err.Error(), "declared entities are not read") {
		t.Errorf("error %v", err)
	}

	t.Setenv("WHO", outside)
	result := convert(t, append([]byte(doctype), configuration(acl("${env.WHO}")+`<xi:include href="`+path+`"/>`)...))
	result.notes(t, "an included file is not read")
	if bytes.Contains(result.YAML, []byte(outside)) {
		t.Errorf("the result has text from outside:\n%s", result.YAML)
	}
}

func TestTheWayAFileIsSavedChangesNothing(t *testing.T) {
	ambari := lines("root.queues=a; root.acl_submit_applications= ; root.a.acl_submit_applications= ops; root.a.capacity=5")
	for _, text := range [][]byte{readFile(t, example), ambari} {
		declared := bytes.Replace(text, []byte(`encoding="UTF-8"`), []byte(`encoding="UTF-16"`), 1)
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(declared)
		if err != nil {
			t.Fatal(err)
		}
		want := convert(t, text).YAML
		for name, saved := range map[string][]byte{
			"CRLF":   bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")),
			"BOM":    append([]byte("\uFEFF"), text...),
			"UTF-16": wide,
		} {
			if diff := cmp.Diff(string(want), string(convert(t, saved).YAML)); diff != "" {
				t.Errorf("%s: %s", name, diff)
			}
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const breaks = "x&#10;partitions: []&#13;a: 1\u2028b: 2\u0085c: 3\u202e"
	result := convert(t, configuration(`
		<property name="~root.queues" value="null,1e3,true,#x,a:,-,@b"/>
		<property name="`+breaks+`" value="1"/>
		<property name="~root.user-settings.`+breaks+`.weight" value="2"/>
		<property name="~root.null.acl_submit_applications" value="null"/>`))
	for _, name := range []string{"null", "1e3", "true", "#x", "a:", "-", "@b"} {
		if result.Lookup("root."+name) == nil {
			t.Errorf("there is no queue %s", name)
		}
	}
	if got := result.Lookup("root.null").Spec.Submit.Users; len(got) != 1 || got[0] != "null" {
		t.Errorf("the ACL has %q", got)
	}
	if weights := result.Root.Settings().UserWeights; weights["x\npartitions: []\ra: 1\u2028b: 2\u0085c: 3\u202e"] != 2 {
		t.Errorf("the weights are %v", weights)
	}
	checkPrintable(t, result.Result)
}

func checkPrintable(t *testing.T, result *Result) {
	t.Helper()
	var texts []string
	for line := range strings.SplitSeq(string(result.YAML), "\n") {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			texts = append(texts, line)
		}
	}
	for _, note := range result.Notes {
		texts = append(texts, note.String())
	}
	for _, line := range texts {
		if !text.IsSafe(line) {
			t.Errorf("%q is not printable", line)
		}
	}
}

// FuzzConvert holds that whatever converts also loads, and that the loader
// refuses only for a conflict among the input's own numbers.
func FuzzConvert(f *testing.F) {
	f.Add(readFile(f, example))
	f.Add(lines(`root.queues=a,p; root.a.capacity=[memory=1Gi,vcores=2w,gpu=1]; root.a.maximum-capacity=[memory=50%,x=0];
		root.p.auto-queue-creation-v2.enabled=true; root.*.auto-queue-creation-v2.template.accessible-node-labels.l.capacity=2w;
		root.user-settings.u.weight=2; user.u.max-parallel-apps=2; max-parallel-apps=3; root.acl_submit_applications=~u,v g;
		root.a.maximum-allocation=vcores=1; queue-mappings=u:%user:p.%primary_group.%user,g:g:a,u:u:%user,u:v:root.p.x.y`))
	f.Add(lines(`root.queues=a; mapping-rule-format=json;
		mapping-rule-json={"rules":[{"type":"group","matches":"g","policy":"custom","customPlacement":"%default","fallbackResult":"reject"}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		result, err := Convert(text)
		if err == nil {
			convert(t, text)
			checkPrintable(t, result)
			return
		}
		refusal, ok := errors.AsType[*config.Error](err)
		if !ok || len(refusal.Problems) == 0 {
			t.Fatalf("the error %v names no problem", err)
		}
		for _, p := range refusal.Problems {
			if strings.HasPrefix(p.Message, "malformed YAML") || p.Where == "placementrules" || p.Where == "nodepools" {
				t.Fatalf("the converter wrote what the loader refuses: %v", p)
			}
		}
	})
}
