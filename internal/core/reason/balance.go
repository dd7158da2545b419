package reason

import (
	"fmt"
	"strings"

	"github.com/allot-scheduler/allot/internal/calendar"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Balance is how a budget stands in one resource. Its figures are hours, as resource.Hours.In counts them.
type Balance struct {
	// User or Group is set for the budget of a limit.
	Queue, User, Group string
	Resource           string
	Period             calendar.Period
	Hours, Spent       float64
	// Committed is what running pods will take until their known ends, and held ones once they start.
	Committed float64
	// Need is what the declared run time of the work that waits takes, if it has one.
	Need   float64
	Renews calendar.Date
}

// Whose names the budget's payer, as in "user ann in root.a".
func (b *Balance) Whose() string {
	switch {
	case b.User != "":
		return "user " + b.User + " in " + b.Queue
	case b.Group != "":
		return "group " + b.Group + " in " + b.Queue
	}
	return "queue " + b.Queue
}

// sameBalance reports whether two differ at most in the figures that move with time.
func sameBalance(a, b *Balance) bool {
	return a == b || a != nil && b != nil && a.steady() == b.steady()
}

func (b *Balance) steady() Balance {
	steady := *b
	steady.Spent = 0
	steady.Committed = 0
	return steady
}

func (b *Balance) String() string {
	hours := resource.RoundHours
	unit := resource.HoursName(b.Resource)
	if b.Hours == 1 {
		unit = strings.Replace(unit, "hours", "hour", 1)
	}
	budget := fmt.Sprintf("The budget of %s is %s %s a %s", b.Whose(), hours(b.Hours), unit, b.Period)
	switch {
	case b.Need > b.Hours:
		return fmt.Sprintf("%s, and the declared run time alone takes %s.", budget, hours(b.Need))
	case b.Need > 0:
		return fmt.Sprintf("%s, with %s spent and %s committed to running work. The declared run time takes %s more. It is renewed on %s.",
			budget, hours(b.Spent), hours(b.Committed), hours(b.Need), b.Renews)
	}
	return fmt.Sprintf("%s, with %s spent. It is renewed on %s.", budget, hours(b.Spent), b.Renews)
}
