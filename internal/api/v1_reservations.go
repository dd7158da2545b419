package api

import (
	"slices"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/view"
)

func (c *call) listReservations() (any, error) {
	pool, err := c.chosenPool()
	return v1.ReservationList{Items: c.reservationsIn(pool)}, err
}

func (c *call) reservationsIn(pool int) []v1.Reservation {
	wanted := keep(c.Moment.Reservations, func(v inspect.Reservation) bool {
		return pool == view.AllPools || slices.Contains(v.Pools, c.Moment.Tree.Pools[pool])
	})
	return convert(wanted, func(v inspect.Reservation) v1.Reservation {
		return v1.Reservation{
			Pod: c.name(view.NameOf(v.First)), Queue: v.Queue, Members: v.Members, Start: c.ahead(v.Start), Likely: v.Likely,
			Room: resources(v.Room), Idle: resources(v.Idle), Nodes: len(v.Nodes), Quota: v.Quota, Overdue: v.Overdue,
		}
	})
}
