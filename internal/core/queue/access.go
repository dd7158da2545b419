package queue

import "slices"

// Admits reports whether either ACL of the queue, or of an ancestor, names the applicant.
func (q *Queue) Admits(a *Applicant) bool {
	for ; q != nil; q = q.Parent {
		if q.Spec.Admits(a) {
			return true
		}
	}
	return false
}

// Admits reports whether either ACL of the queue itself names the applicant.
func (s *Spec) Admits(a *Applicant) bool { return s.Submit.allows(a) || s.Admin.allows(a) }

// AdministeredBy reports whether the admin ACL of the queue, or of an ancestor, names a user or one of their groups. The receiver may be nil.
func (q *Identity) AdministeredBy(user string, groups []string) bool {
	for ; q != nil; q = q.Parent {
		if q.Spec.Admin.allows(&Applicant{User: user, Groups: groups}) {
			return true
		}
	}
	return false
}

func (acl *ACL) allows(a *Applicant) bool {
	return acl.Everyone || slices.Contains(acl.Users, a.User) ||
		slices.ContainsFunc(a.Groups, func(group string) bool { return slices.Contains(acl.Groups, group) })
}

func (f *Filter) passes(a *Applicant) bool {
	if f.Users.empty() && f.Groups.empty() && f.Applications.empty() {
		return !f.Deny
	}
	matches := f.Users.has(a.User) || slices.ContainsFunc(a.Groups, f.Groups.has) || f.Applications.has(a.ID)
	return matches != f.Deny
}

func (l *NameList) empty() bool { return l.Pattern == nil && len(l.Names) == 0 }

func (l *NameList) has(name string) bool {
	return l.Pattern != nil && l.Pattern.MatchString(name) || slices.Contains(l.Names, name)
}
