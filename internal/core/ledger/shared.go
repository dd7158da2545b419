package ledger

import "github.com/allot-scheduler/allot/internal/resource"

// Sharing is a pod's part in the allocated resource claims that several pods name. It is not changed once given.
type Sharing struct {
	// Borne are the claims that are in the pod's Request, and Joined those that a waiting pod would use at another's charge.
	Borne, Joined []*SharedClaim
}

// SharedClaim is devices that stay taken until the last of their users has gone. It is not changed once given.
type SharedClaim struct {
	Name   string
	Charge resource.List
	// Users has the UIDs of the pods that name it, in order. Bearer is the one that is charged.
	Users  []string
	Bearer string
}

// UsersOf returns those users of a claim that have been given room.
func (l *Ledger) UsersOf(claim *SharedClaim) []*Pod {
	var users []*Pod
	for _, uid := range claim.Users {
		if p := l.Pod(uid); p != nil && p.State() != Waiting {
			users = append(users, p)
		}
	}
	return users
}
