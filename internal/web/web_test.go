package web

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

func get(t *testing.T, path, tag string) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil)
	request.Header.Set("If-None-Match", tag)
	answer := httptest.NewRecorder()
	Handler().ServeHTTP(answer, request)
	return answer
}

func TestThePageNamesOnlyFilesBesideIt(t *testing.T) {
	page := get(t, "/", "")
	if got := page.Header().Get("Content-Security-Policy"); !strings.Contains(got, "default-src 'none'") || strings.Contains(got, "unsafe") {
		t.Errorf("the policy is %q", got)
	}
	links := regexp.MustCompile(`(?:src|href)="([^"]*)"`).FindAllStringSubmatch(page.Body.String(), -1)
	if len(links) == 0 {
		t.Fatalf("the page names no file:\n%s", page.Body)
	}
	for _, link := range links {
		if answer := get(t, "/"+link[1], ""); strings.Contains(link[1], "/") || answer.Code != http.StatusOK || answer.Body.Len() == 0 {
			t.Errorf("%s is not relative, or answers %d with %d bytes", link[1], answer.Code, answer.Body.Len())
		}
	}
}

func TestStatuses(t *testing.T) {
	tag := get(t, "/app.js", "").Header().Get("ETag")
	for path, want := range map[string]int{"/app.js": http.StatusNotModified, "/app.css": http.StatusOK, "/ws/v1/none": http.StatusNotFound} {
		if got := get(t, path, tag).Code; got != want {
			t.Errorf("%s answers %d to the script's tag, want %d", path, got, want)
		}
	}
}
