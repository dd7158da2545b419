//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/go-ldap/ldap/v3"
	"k8s.io/client-go/util/cert"
)

const (
	slapdHost     = "127.0.0.1"
	slapdBase     = "dc=example,dc=com"
	slapdAdmin    = "cn=admin," + slapdBase
	slapdPassword = "test-password"

	// The paths are those of Debian's package. Only bound users may read.
	slapdConfig = `include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
modulepath /usr/lib/ldap
moduleload back_mdb
moduleload memberof
TLSCertificateFile %[1]s/cert.pem
TLSCertificateKeyFile %[1]s/key.pem
database mdb
directory %[1]s
dbnosync
suffix "` + slapdBase + `"
rootdn "` + slapdAdmin + `"
rootpw ` + slapdPassword + `
access to * by users read by anonymous auth
overlay memberof
`
)

// slapdServer is an OpenLDAP server on loopback that ends with its test.
type slapdServer struct {
	port, tlsPort string
	caCert        string // PEM
	process       *os.Process
	// stop ends the server, so that connections are refused.
	stop func()
}

// slapdStart starts a server that holds the given users, each in its groups.
func slapdStart(t *testing.T, groupsOf map[string][]string) *slapdServer {
	t.Helper()
	program, err := exec.LookPath("slapd")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/slapd")
		if err != nil {
			t.Fatalf("this test needs Debian's package slapd: %v", err)
		}
	}
	certificate, key, err := cert.GenerateSelfSignedCertKey(slapdHost, nil, nil)
	ldapMust(t, err)
	dir := t.TempDir()
	ldapWriteFiles(t, dir, map[string]string{
		"cert.pem": string(certificate), "key.pem": string(key), "slapd.conf": fmt.Sprintf(slapdConfig, dir),
	})
	s := &slapdServer{caCert: string(certificate)}
	s.port, s.tlsPort = slapdFreePorts(t)
	url := "ldap://" + net.JoinHostPort(slapdHost, s.port)

	// -d keeps the server in the foreground; "none" still prints its errors.
	cmd := exec.Command(program, "-d", "none", "-f", filepath.Join(dir, "slapd.conf"), "-h", url+" ldaps://"+net.JoinHostPort(slapdHost, s.tlsPort))
	cmd.Stderr = t.Output()
	ldapMust(t, cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // it is always killed
		close(exited)
	}()
	s.process = cmd.Process
	s.stop = sync.OnceFunc(func() {
		_ = s.process.Kill() // fails only if it has ended already
		<-exited
	})
	t.Cleanup(s.stop)

	conn := slapdConnect(t, url, exited)
	defer func() { _ = conn.Close() }()
	slapdFill(t, conn, groupsOf)
	return s
}

// settings writes a directory for groups.New that reaches the server without
// TLS, with any changes laid over it.
func (s *slapdServer) settings(t *testing.T, changes map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	ldapWriteFiles(t, dir, map[string]string{
		"Host": slapdHost, "Port": s.port, "BaseDN": slapdBase, "Filter": "(uid=%s)",
		"BindUser": slapdAdmin, "BindPassword": slapdPassword + "\n",
	})
	ldapWriteFiles(t, dir, changes)
	return dir
}

// pause makes the server slow: connections succeed, and get no answer until resume.
func (s *slapdServer) pause(t *testing.T) {
	t.Helper()
	ldapMust(t, s.process.Signal(syscall.SIGSTOP))
}

func (s *slapdServer) resume(t *testing.T) {
	t.Helper()
	ldapMust(t, s.process.Signal(syscall.SIGCONT))
}

func slapdFreePorts(t *testing.T) (first, second string) {
	t.Helper()
	var ports [2]string
	for i := range ports {
		listener, err := net.Listen("tcp", slapdHost+":0")
		ldapMust(t, err)
		defer func() { _ = listener.Close() }() // held until both are chosen, so that they differ
		_, ports[i], err = net.SplitHostPort(listener.Addr().String())
		ldapMust(t, err)
	}
	return ports[0], ports[1]
}

func slapdConnect(t *testing.T, url string, exited <-chan struct{}) *ldap.Conn {
	t.Helper()
	retry := time.Tick(20 * time.Millisecond)
	giveUp := time.After(30 * time.Second)
	for {
		conn, err := ldap.DialURL(url)
		if err == nil {
			conn.SetTimeout(30 * time.Second)
			ldapMust(t, conn.Bind(slapdAdmin, slapdPassword))
			return conn
		}
		select {
		case <-retry:
		case <-exited:
			t.Fatal("slapd ended at its start")
		case <-giveUp:
			t.Fatalf("slapd does not listen: %v", err)
		}
	}
}

func slapdFill(t *testing.T, conn *ldap.Conn, groupsOf map[string][]string) {
	t.Helper()
	add := func(dn string, attributes map[string][]string) {
		request := ldap.NewAddRequest(dn, nil)
		for name, values := range attributes {
			request.Attribute(name, values)
		}
		ldapMust(t, conn.Add(request))
	}
	add(slapdBase, map[string][]string{"objectClass": {"domain"}, "dc": {"example"}})
	members := map[string][]string{}
	for user, groups := range groupsOf {
		dn := "uid=" + ldap.EscapeDN(user) + "," + slapdBase
		add(dn, map[string][]string{"objectClass": {"account"}, "uid": {user}})
		for _, group := range groups {
			members[group] = append(members[group], dn)
		}
	}
	// A user's groups come back in the order in which they are added.
	for _, group := range slices.Sorted(maps.Keys(members)) {
		add("cn="+ldap.EscapeDN(group)+","+slapdBase, map[string][]string{"objectClass": {"groupOfNames"}, "cn": {group}, "member": members[group]})
	}
}

func ldapWriteFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		ldapMust(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
}

func ldapMust(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
