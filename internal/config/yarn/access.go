package yarn

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/text"
)

const everyone = "*"

// access adds a queue's ACLs. Both schedulers let in whoever either ACL of the
// queue or of an ancestor names.
func (c *converter) access(q *draft, h *heritage, out *yaml.Node) {
	submit, submitSetting := c.acl(q, "acl_submit_applications")
	admin, adminSetting := c.acl(q, "acl_administer_queue")
	if q == c.root {
		switch {
		case submitSetting == nil:
			submit = everyone
			c.noteLine(0, "root has no acl_submit_applications, so as in YARN everyone may submit to every queue")
		case submit != everyone && adminSetting == nil:
			c.note(submitSetting, "approximated: YARN's default for root's acl_administer_queue, which lets everyone submit all the same, is not carried over")
		}
	}
	if h.everyoneBy == nil && (submit == everyone || admin == everyone) {
		h.everyoneBy = q
	}
	if h.everyoneBy != nil && submitSetting != nil && submit != everyone {
		c.note(submitSetting, "keeps nobody out, as in YARN: an ACL of %s lets everyone in", h.everyoneBy.path)
	}
	if submit != "" {
		put(out, "submitacl", scalar(submit))
	}
	if admin != "" {
		put(out, "adminacl", scalar(admin))
	}
}

// acl returns an ACL as allot writes it. What it cannot carry over it leaves
// out, so the result never names more people than the setting did.
func (c *converter) acl(q *draft, key string) (string, *setting) {
	s := c.raw(q.scope, key)
	if s == nil {
		return "", nil
	}
	if s.value == "" && q == c.root {
		c.note(s, "the empty value is read as nobody, though YARN may take it for its default of everyone")
	}
	// Text that is copied from a web page may have a no-break space.
	userList, groupList, _ := strings.Cut(strings.ReplaceAll(s.value, "\u00a0", " "), " ")
	if strings.TrimSpace(userList) == everyone || strings.TrimSpace(groupList) == everyone {
		return everyone, s
	}
	var users, groups []string
	for _, user := range items(userList) {
		user, proxy := strings.CutPrefix(user, "~")
		if !config.ValidUser(user) {
			c.note(s, "approximated: %s is left out, since an ACL cannot have such a user", text.Quote(user))
			continue
		}
		if proxy {
			c.note(s, "approximated: %s is let in, but not those whom that user impersonates", text.Quote(user))
		}
		users = append(users, user)
	}
	for _, group := range items(groupList) {
		if !config.ValidGroup(group) {
			c.note(s, "approximated: %s is left out, since an ACL cannot have such a group", text.Quote(group))
			continue
		}
		groups = append(groups, group)
		c.usesGroups = true
	}
	if strings.HasSuffix(userList, ",") && len(groups) > 0 {
		c.note(s, "%s is taken for groups, as in YARN, since it follows a space", text.Quote(groupList))
	}
	return strings.TrimSuffix(strings.Join(users, ",")+" "+strings.Join(groups, ","), " "), s
}
