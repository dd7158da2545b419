package groups

import (
	"crypto/tls"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/go-ldap/ldap/v3"
)

const (
	// StepTimeout limits each step of an LDAP look-up: dial, TLS, bind and search.
	StepTimeout = 5 * time.Second
	// maxEntries limits a search, whose filter may match one entry per group.
	maxEntries = 10_000
)

// findInLDAP uses a connection of its own, so that new settings apply at once
// and no look-up waits behind another.
func findInLDAP(dir, user string) ([]string, error) {
	settings, err := readLDAPSettings(dir)
	if err != nil {
		return nil, fmt.Errorf("reading the LDAP settings: %w", err)
	}
	socket, err := net.DialTimeout("tcp", settings.address, StepTimeout)
	if err != nil {
		return nil, err
	}
	defer func() { _ = socket.Close() }()
	names, err := settings.query(socket, user)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", settings.address, err)
	}
	return names, nil
}

func (s *ldapSettings) query(socket net.Conn, user string) ([]string, error) {
	if s.ssl {
		secured := tls.Client(socket, s.tls)
		if err := step(socket, "TLS", secured.Handshake); err != nil {
			return nil, err
		}
		socket = secured
	}
	conn := ldap.NewConn(socket, s.ssl)
	conn.Start()
	defer func() { _ = conn.Close() }()
	if s.startTLS {
		if err := step(socket, "StartTLS", func() error { return conn.StartTLS(s.tls) }); err != nil {
			return nil, err
		}
	}
	if s.bindUser != "" {
		if err := step(socket, "bind", func() error { return conn.Bind(s.bindUser, s.bindPassword) }); err != nil {
			return nil, err
		}
	}
	var names []string
	err := step(socket, "search", func() error {
		result, err := conn.Search(s.request(user))
		if err != nil {
			return err
		}
		for _, entry := range result.Entries {
			for _, value := range entry.GetEqualFoldAttributeValues(s.groupAttribute) {
				names = append(names, groupName(value))
			}
		}
		return nil
	})
	return names, err
}

// step sets its deadline on the socket, because the client's own time-out
// covers neither writes nor the handshake of StartTLS.
func step(socket net.Conn, name string, run func() error) error {
	deadline := time.Now().Add(StepTimeout)
	err := socket.SetDeadline(deadline)
	if err == nil {
		err = run()
	}
	switch {
	case err == nil:
		return nil
	case !time.Now().Before(deadline):
		return fmt.Errorf("%s: no answer within %s", name, StepTimeout)
	}
	return fmt.Errorf("%s: %w", name, err)
}

func (s *ldapSettings) request(user string) *ldap.SearchRequest {
	return &ldap.SearchRequest{
		BaseDN:           s.baseDN,
		Scope:            ldap.ScopeWholeSubtree,
		DerefAliases:     ldap.NeverDerefAliases,
		SizeLimit:        maxEntries,
		EnforceSizeLimit: true,
		TimeLimit:        int(StepTimeout / time.Second),
		Filter:           strings.ReplaceAll(s.filter, userMark, ldap.EscapeFilter(user)),
		Attributes:       s.attributes,
	}
}

// groupName returns ops for cn=ops,ou=groups,dc=example,dc=com, and a value
// that is no DN as it is.
func groupName(value string) string {
	dn, err := ldap.ParseDN(value)
	if err != nil || len(dn.RDNs) == 0 || len(dn.RDNs[0].Attributes) == 0 {
		return value
	}
	return dn.RDNs[0].Attributes[0].Value
}
