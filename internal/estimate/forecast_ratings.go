package estimate

import (
	"unique"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
)

// Borrowed returns constraints for a forecast of an engine whose own may be used only on its goroutine.
// They call ask once for each class of pods, and it answers as Inspector.Ratings does.
func Borrowed(ask func(*ledger.PodSpec) map[string]node.Rating) place.Constraints {
	return &borrowed{ask: ask, classes: map[unique.Handle[string]]map[string]node.Rating{}}
}

type borrowed struct {
	place.Anywhere
	ask     func(*ledger.PodSpec) map[string]node.Rating
	classes map[unique.Handle[string]]map[string]node.Rating
}

// mostRatings bounds the ratings that are kept. Past it, classes are asked for again.
const mostRatings = 500_000

func (b *borrowed) Rate(pod *ledger.PodSpec, n *node.Spec) node.Rating {
	ratings, known := b.classes[pod.Class.Nodes]
	if !known {
		ratings = b.ask(pod)
		if len(b.classes)*len(ratings) > mostRatings {
			clear(b.classes)
		}
		b.classes[pod.Class.Nodes] = ratings
	}
	rating, exists := ratings[n.Name]
	if !exists {
		return node.Rating{Refusal: "have gone"}
	}
	return rating
}
