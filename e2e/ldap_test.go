//go:build e2e

package e2e

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/groups"
)

var ldapUsers = map[string][]string{
	"ann":                          {"dev", "ops"},
	"bob@example.com":              {"dev"},
	"system:serviceaccount:ci:bot": {"night, shift"},
	"loner":                        nil,
}

func ldapWantGroups(t *testing.T, d *groups.Directory, user string) {
	t.Helper()
	if got, err := d.Lookup(t.Context(), queue.LDAP, user); err != nil || !slices.Equal(got, ldapUsers[user]) {
		t.Errorf("%s: %q, %v; want %q", user, got, err, ldapUsers[user])
	}
}

func ldapWantError(t *testing.T, d *groups.Directory, user, want string) {
	t.Helper()
	if got, err := d.Lookup(t.Context(), queue.LDAP, user); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: %q, %v; want an error with %q", user, got, err, want)
	}
}

func TestLDAPUp(t *testing.T) {
	server := slapdStart(t, ldapUsers)
	for _, c := range []struct {
		name     string
		settings map[string]string
		err      string
	}{
		{"plain", nil, ""},
		{"TLS", map[string]string{"SSL": "true", "Port": server.tlsPort, "CACert": server.caCert}, ""},
		{"TLS unverified", map[string]string{"SSL": "true", "Port": server.tlsPort, "Insecure": "true"}, ""},
		{"TLS untrusted", map[string]string{"SSL": "true", "Port": server.tlsPort}, "unknown authority"},
		{"StartTLS", map[string]string{"StartTLS": "true", "CACert": server.caCert}, ""},
		{"StartTLS untrusted", map[string]string{"StartTLS": "true"}, "unknown authority"},
		{"search for groups", map[string]string{"Filter": "(member=uid=%s," + slapdBase + ")", "GroupAttr": "cn"}, ""},
		{"wrong base", map[string]string{"BaseDN": "dc=other"}, "No Such Object"},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := groups.New(server.settings(t, c.settings))
			if c.err != "" {
				ldapWantError(t, d, "ann", c.err)
				return
			}
			for user := range ldapUsers {
				ldapWantGroups(t, d, user)
			}
			for _, stranger := range []string{"nobody", "*", "a*", "ann)(uid=*"} {
				ldapWantGroups(t, d, stranger)
			}
		})
	}
}

func TestLDAPRotatedPassword(t *testing.T) {
	dir := slapdStart(t, ldapUsers).settings(t, map[string]string{"BindPassword": "stale"})
	d := groups.New(dir)
	ldapWantError(t, d, "ann", "Invalid Credentials")
	ldapWriteFiles(t, dir, map[string]string{"BindPassword": slapdPassword})
	ldapWantGroups(t, d, "bob@example.com")
}

func TestLDAPSlow(t *testing.T) {
	server := slapdStart(t, ldapUsers)
	d := groups.New(server.settings(t, nil))
	ldapWantGroups(t, d, "ann")
	server.pause(t)

	start := time.Now()
	ldapWantError(t, d, "loner", "no answer within")
	if took := time.Since(start); took > 3*groups.StepTimeout {
		t.Errorf("the time-out took %s", took)
	}

	// While the look-up of bob hangs, ann is still served. His goes on without
	// the caller that gave up, and ends well when the server wakes.
	impatient, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := d.Lookup(impatient, queue.LDAP, "bob@example.com"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the impatient caller got %v", err)
	}
	ldapWantGroups(t, d, "ann")
	server.resume(t)
	ldapWantGroups(t, d, "bob@example.com")
}

func TestLDAPDown(t *testing.T) {
	server := slapdStart(t, ldapUsers)
	d := groups.New(server.settings(t, nil))
	ldapWantGroups(t, d, "ann")
	server.stop()
	ldapWantGroups(t, d, "ann")
	ldapWantError(t, d, "bob@example.com", "connection refused")
}
