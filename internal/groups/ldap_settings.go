package groups

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-ldap/ldap/v3"
)

// userMark stands for the user's name in the filter.
const userMark = "%s"

type ldapSettings struct {
	address                string
	ssl, startTLS          bool
	tls                    *tls.Config
	bindUser, bindPassword string // no user means no bind
	baseDN, filter         string
	groupAttribute         string
	attributes             []string // to ask for; they include groupAttribute
}

// settingFiles reads one setting from each file, and collects what is wrong.
type settingFiles struct {
	dir    string
	faults []error
}

func (f *settingFiles) faultf(format string, args ...any) {
	f.faults = append(f.faults, fmt.Errorf(format, args...))
}

func (f *settingFiles) text(name, otherwise string) string {
	content, err := os.ReadFile(filepath.Join(f.dir, name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.faults = append(f.faults, err)
	}
	return cmp.Or(strings.TrimSpace(string(content)), otherwise)
}

func (f *settingFiles) flag(name string) bool {
	text := f.text(name, "false")
	value, err := strconv.ParseBool(text)
	if err != nil {
		f.faultf("%s is %q, not true or false", name, text)
	}
	return value
}

func readLDAPSettings(dir string) (*ldapSettings, error) {
	// A Secret that is not mounted must not pass for one that is all defaults.
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	files := &settingFiles{dir: dir}
	s := &ldapSettings{
		ssl:            files.flag("SSL"),
		startTLS:       files.flag("StartTLS"),
		bindUser:       files.text("BindUser", ""),
		bindPassword:   files.text("BindPassword", ""),
		baseDN:         files.text("BaseDN", "dc=example,dc=com"),
		filter:         files.text("Filter", "(&(sAMAccountName=%s))"),
		groupAttribute: files.text("GroupAttr", "memberOf"),
	}
	s.attributes = []string{s.groupAttribute}
	for name := range strings.SplitSeq(files.text("ReturnAttr", ""), ",") {
		name = strings.TrimSpace(name)
		if name != "" && !strings.EqualFold(name, s.groupAttribute) {
			s.attributes = append(s.attributes, name)
		}
	}

	host := files.text("Host", "localhost")
	usualPort := ldap.DefaultLdapPort
	if s.ssl {
		usualPort = ldap.DefaultLdapsPort
	}
	port := files.text("Port", usualPort)
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		files.faultf("Port is %q, not a number from 1 to 65535", port)
	}
	s.address = net.JoinHostPort(host, port)
	s.tls = files.tlsConfig(host)

	if s.ssl && s.startTLS {
		files.faultf("SSL and StartTLS cannot both be true")
	}
	if s.bindUser != "" && s.bindPassword == "" {
		files.faultf("BindUser is set, but BindPassword is not")
	}
	if !strings.Contains(s.filter, userMark) {
		files.faultf("Filter %q has no %s for the user's name", s.filter, userMark)
	} else if _, err := ldap.CompileFilter(s.request("user").Filter); err != nil {
		files.faultf("Filter %q: %w", s.filter, err)
	}
	return s, errors.Join(files.faults...)
}

func (f *settingFiles) tlsConfig(host string) *tls.Config {
	config := &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12, InsecureSkipVerify: f.flag("Insecure")} //nolint:gosec // The operator asks for it by the setting Insecure.
	if pem := f.text("CACert", ""); pem != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(pem)) {
			f.faultf("CACert holds no certificate in PEM form")
		}
	}
	return config
}
