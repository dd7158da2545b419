package gang_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/allot-scheduler/allot/internal/enginetest"
)

func TestNothingOutlivesTheGangsOfARandomHistory(t *testing.T) {
	const seeds, commands = 100, 150
	// The first two commands give the patterns something to match.
	const ending = `
		gang last queue=a roles=worker:1:1
		pod final queue=a
		withdraw *
		end *
		wait 2m
		pods
		gangs
		apps
		reservations`
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := enginetest.NewCluster(t)
			c.PlayRandom(seed, commands)
			output := c.Play(ending)
			if !nothingLeft.MatchString(output) {
				t.Errorf("something is left:\n%s", output)
			}
		})
	}
}

var nothingLeft = regexp.MustCompile(`^\S+ there is no pod\n\S+ there is no gang\n\S+ there is no application\n\S+ nothing is reserved\n$`)
