package config

import (
	"regexp"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/text"
)

// subject is a kind of name in ACLs, filters and limits.
type subject struct {
	word    string
	pattern *regexp.Regexp
	form    string // the pattern in words
}

var (
	users = &subject{
		"user", regexp.MustCompile(`^[_a-zA-Z][a-zA-Z0-9:#/_.@-]*[$]?$`),
		"a user name starts with a letter or _, goes on with letters, digits and : # / _ . @ -, and may end in $",
	}
	groups = &subject{
		"group", regexp.MustCompile(`^[_a-zA-Z][a-zA-Z0-9:_.-]*$`),
		"a group name starts with a letter or _, and goes on with letters, digits and : _ . -",
	}
	applications = &subject{"application", regexp.MustCompile(`^\S+$`), "an application ID has no blanks"}
)

// acl reads "users[ groups]", two comma-separated lists.
func (r reader) acl(f field) queue.ACL {
	written := r.text(f)
	if len(strings.Fields(written)) > 2 {
		r.errorf(f.line, "%s %s has more than two fields; write users, one space and groups, as in \"ann,bob ops,dev\"", f.key, text.Quote(written))
		return queue.ACL{}
	}
	if strings.Count(written, " ") > 1 {
		r.errorf(f.line, "%s %s has more than one space; one space divides the users from the groups", f.key, text.Quote(written))
		return queue.ACL{}
	}
	userList, groupList, _ := strings.Cut(written, " ")
	if strings.TrimSpace(userList) == queue.Wildcard || strings.TrimSpace(groupList) == queue.Wildcard {
		return queue.ACL{Everyone: true}
	}
	if strings.HasSuffix(userList, ",") && groupList != "" {
		r.warnf(f.line, "%s takes %s for groups, since it follows a space; write no space after a comma", f.key, text.Quote(groupList))
	}
	return queue.ACL{Users: r.aclNames(f, userList, users), Groups: r.aclNames(f, groupList, groups)}
}

func (r reader) aclNames(f field, list string, of *subject) []string {
	var names []string
	for name := range strings.SplitSeq(strings.TrimSpace(list), ",") {
		switch {
		case name == "":
		case name == queue.Wildcard:
			r.warnf(f.line, "%s ignores a * in a longer list; alone, it lets everyone in", f.key)
		case !of.pattern.MatchString(name):
			r.warnf(f.line, "%s ignores %s: %s", f.key, text.Quote(name), of.form)
		default:
			names = append(names, name)
		}
	}
	return names
}

func grants(acl queue.ACL) bool {
	return acl.Everyone || len(acl.Users) > 0 || len(acl.Groups) > 0
}

// ValidUser reports whether ACLs, filters and limits take a name for a user's.
func ValidUser(name string) bool { return users.pattern.MatchString(name) }

// ValidGroup is like ValidUser, for a group.
func ValidGroup(name string) bool { return groups.pattern.MatchString(name) }
