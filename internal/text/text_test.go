package text

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestSafe(t *testing.T) {
	for given, want := range map[string]string{
		"":                "",
		`plain "é" 日本 \n`: `plain "é" 日本 \n`,
		"a\x1b[2Jb":       "a�[2Jb",
		"a\tb\r\nc":       "a�b��c",
		"\u009b2J":        "�2J", // the escape of one character
		"a\u202eb":        "a�b", // right-to-left override
		"a\x9b\xffb":      "a��b",
	} {
		if got := Safe(given); got != want || IsSafe(given) != (given == want) {
			t.Errorf("%q gives %q and IsSafe %t, want %q", given, got, IsSafe(given), want)
		}
	}
}

func TestClip(t *testing.T) {
	for given, want := range map[string]string{"12345678": "12345678", "123456789": "12345...", "日本語": "日..."} {
		if got := Clip(given, 8); got != want {
			t.Errorf("%q gives %q, want %q", given, got, want)
		}
	}
	const mixed = "aé日😀aé日😀"
	for most := 3; most <= len(mixed); most++ {
		if got := Clip(mixed, most); len(got) > most || !utf8.ValidString(got) {
			t.Errorf("%d bytes give %q", most, got)
		}
	}
}

func TestQuote(t *testing.T) {
	for given, want := range map[string]string{"a\x1b\"": `"a\x1b\""`, strings.Repeat("x", 81): `"` + strings.Repeat("x", 77) + `..."`} {
		if got := Quote(given); got != want {
			t.Errorf("%q gives %s, want %s", given, got, want)
		}
	}
}

func TestTable(t *testing.T) {
	for name, test := range map[string]struct {
		table Table
		want  string
	}{
		"no rows": {},
		"columns count characters, and no line ends in a space": {
			Table{Rows: [][]string{{"NAME", "WHY"}, {"éé", "full"}, {"b", ""}}},
			"NAME  WHY\néé    full\nb\n",
		},
		"a cell cannot add a column or a row": {
			Table{Rows: [][]string{{"a\tb\n\xff", "c"}, {"d", "e"}}},
			"a�b��  c\nd      e\n",
		},
		"an empty row begins a new block": {
			Table{Gap: 3, Rows: [][]string{{"Queue:", "root"}, nil, {"A", "B"}}},
			"Queue:   root\n\nA   B\n",
		},
		"figures go to the right": {
			Table{RightFrom: 1, Rows: [][]string{{"QUEUE", "JOBS", "P"}, {"a", "7", "100"}}},
			"QUEUE  JOBS    P\na         7  100\n",
		},
	} {
		if got := test.table.String(); got != test.want {
			t.Errorf("%s:\n%s\nwant\n%s", name, got, test.want)
		}
	}
}
