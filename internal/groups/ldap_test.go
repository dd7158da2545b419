package groups

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func settingsOf(t *testing.T, files map[string]string) (*ldapSettings, error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return readLDAPSettings(dir)
}

func TestLDAPSettings(t *testing.T) {
	s, err := settingsOf(t, nil)
	if err != nil || s.address != "localhost:389" || s.baseDN != "dc=example,dc=com" || s.tls.InsecureSkipVerify ||
		s.request("ann").Filter != "(&(sAMAccountName=ann))" || !slices.Equal(s.attributes, []string{"memberOf"}) {
		t.Errorf("defaults: %+v, %v", s, err)
	}
	s, err = settingsOf(t, map[string]string{
		"Host": "::1\r\n", "SSL": "true\n", "Filter": "(|(uid=%s)(mail=%s))", "GroupAttr": "ou", "ReturnAttr": "cn, OU",
	})
	if err != nil || s.address != "[::1]:636" || !slices.Equal(s.attributes, []string{"ou", "cn"}) {
		t.Fatalf("%+v, %v", s, err)
	}
	if got, want := s.request(`*)(\`).Filter, `(|(uid=\2a\29\28\5c)(mail=\2a\29\28\5c))`; got != want {
		t.Errorf("filter %s, want %s", got, want)
	}
}

func TestBadLDAPSettings(t *testing.T) {
	for want, files := range map[string]map[string]string{
		`Port is "70000"`:     {"Port": "70000"},
		`SSL is "yes please"`: {"SSL": "yes please"},
		"cannot both":         {"SSL": "true", "StartTLS": "true"},
		"BindPassword is not": {"BindUser": "cn=reader"},
		"has no %s":           {"Filter": "(uid=ann)"},
		`Filter "(uid=%s"`:    {"Filter": "(uid=%s"},
		"CACert holds no":     {"CACert": "text"},
	} {
		if _, err := settingsOf(t, files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: %v, want %s", files, err, want)
		}
	}
	if _, err := readLDAPSettings(filepath.Join(t.TempDir(), "absent")); err == nil {
		t.Error("a missing directory gave settings")
	}
}

func TestEachLDAPStepTimesOut(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"TLS":      {"SSL": "true"},
		"StartTLS": {"StartTLS": "true"},
		"bind":     {"BindUser": "cn=reader", "BindPassword": "secret"},
		"search":   nil,
	} {
		s, err := settingsOf(t, files)
		if err != nil {
			t.Fatal(err)
		}
		synctest.Test(t, func(t *testing.T) {
			client, server := net.Pipe()
			defer func() { _ = client.Close() }()
			go func() { _, _ = io.Copy(io.Discard, server) }()
			start := time.Now()
			_, err := s.query(client, "ann")
			if want := name + ": no answer within 5s"; err == nil || err.Error() != want || time.Since(start) != StepTimeout {
				t.Errorf("%v after %s, want %s", err, time.Since(start), want)
			}
		})
	}
}

func TestGroupName(t *testing.T) {
	for value, want := range map[string]string{
		"cn=ops,ou=groups,dc=example,dc=com": "ops",
		`CN=Ops\, Night,DC=example`:          "Ops, Night",
		"ops":                                "ops",
	} {
		if got := groupName(value); got != want {
			t.Errorf("%s: %q, want %q", value, got, want)
		}
	}
}
