package ledger

import (
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Sharing is a pod's part in the allocated resource claims that several pods name. It is not changed once given.
type Sharing struct {
	// Borne are the claims that are in the pod's Request, and Joined those that a waiting pod would use at another's charge.
	Borne, Joined []*SharedClaim
}

// SharedClaim is devices that stay taken until the last of their users has gone. It is not changed once given.
type SharedClaim struct {
	Name   string
	Charge resource.List
	// Devices are the GPUs among them.
	Devices node.Assignment
	// Users has the UIDs of the pods that name it, in order. Bearer is the one that is charged.
	Users  []string
	Bearer string
}

// Remnant is what stays taken when a pod has gone: the claims that it was charged for, and that others use.
type Remnant struct {
	Size    *Size
	Devices node.Assignment
}

// RemnantOf sums up some claims.
func (l *Ledger) RemnantOf(claims []*SharedClaim) Remnant {
	var charge resource.List
	var devices node.Assignment
	for _, claim := range claims {
		charge.Add(claim.Charge, 1)
		devices = append(devices, claim.Devices...)
	}
	return Remnant{Size: l.Measure(charge), Devices: devices}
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
