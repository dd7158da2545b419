package groups

import (
	"errors"
	"os/user"
)

// findInOS returns the primary group, then the others. A group that has no
// name goes by its number.
func findInOS(name string) ([]string, error) {
	account, err := user.Lookup(name)
	if err != nil {
		return nil, err
	}
	others, err := account.GroupIds()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, id := range append([]string{account.Gid}, others...) {
		group, err := user.LookupGroupId(id)
		switch {
		case err == nil:
			names = append(names, group.Name)
		case errors.As(err, new(user.UnknownGroupIdError)):
			names = append(names, id)
		default:
			return nil, err
		}
	}
	return names, nil
}
