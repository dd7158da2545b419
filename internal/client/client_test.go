package client

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"k8s.io/client-go/rest"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
)

// The scheduler forgets its first moment before the second page is asked for.
func TestAListIsFromOneMoment(t *testing.T) {
	moments := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		moment := r.Header.Get(v1.MomentHeader)
		switch moment {
		case "":
			moments++
			moment = fmt.Sprint(moments)
		case "1":
			http.Error(w, `{"code":410,"message":"gone"}`, http.StatusGone)
			return
		}
		w.Header().Set(v1.MomentHeader, moment)
		_, _ = fmt.Fprintf(w, `{"total":3,"items":[%q]}`, moment)
	}))
	defer server.Close()
	c, err := New(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	if items, err := List[string](t.Context(), c, nil, "nodes"); err != nil || !slices.Equal(items, []string{"2", "2", "2"}) {
		t.Errorf("the items are from the moments %v (%v)", items, err)
	}
}
