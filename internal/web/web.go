// Package web serves the UI. Its sources are in ui/, and dist/ is what
// `npm run build` makes of them there, so that `go build` needs no Node.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"time"
)

//go:embed dist
var dist embed.FS

// policy lets a page load its own files and call its own server, and nothing else.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Handler serves the page at / and its files beside it. They hold nothing of
// the cluster, so they need no sign-in. All their URLs are relative.
func Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", file("index.html", "text/html; charset=utf-8"))
	mux.Handle("GET /app.js", file("app.js", "text/javascript; charset=utf-8"))
	mux.Handle("GET /app.css", file("app.css", "text/css; charset=utf-8"))
	mux.Handle("GET /icon.svg", file("icon.svg", "image/svg+xml"))
	return mux
}

func file(name, mediaType string) http.HandlerFunc {
	content, err := dist.ReadFile(path.Join("dist", name))
	if err != nil {
		panic(err) // The build is incomplete.
	}
	tag := fmt.Sprintf(`"%x"`, sha256.Sum256(content))
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Type", mediaType)
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-cache") // An upgrade shows at once, and ETag spares the bytes otherwise.
		header.Set("ETag", tag)
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	}
}
