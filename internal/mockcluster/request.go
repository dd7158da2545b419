package mockcluster

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	replyHeaders = map[format]http.Header{
		formatJSON:     {"Content-Type": {string(formatJSON)}},
		formatProtobuf: {"Content-Type": {string(formatProtobuf)}},
	}
	watchHeaders = map[format]http.Header{
		formatJSON:     replyHeaders[formatJSON],
		formatProtobuf: {"Content-Type": {string(formatProtobuf) + ";stream=watch"}},
	}
)

// Request is what a hook sees of a request. For discovery and health checks the resource is empty.
type Request struct {
	// Verb is get, list, watch, create, update, patch, delete or deletecollection.
	Verb                         string
	Group, Resource, Subresource string
	// Name is empty in the creation of an object, but not in that of a binding or an eviction.
	Namespace, Name string
	// Node is the target of a binding.
	Node       string
	Connection *Connection
}

// request is a parsed HTTP request.
type request struct {
	Request
	ctx         context.Context
	path        string
	kind        *kind // nil if the resource is not served
	query       url.Values
	contentType string
	body        []byte
	format      format
	binding     *v1.Binding
	malformed   error
	reply       reply
}

type reply struct{ bytes.Reader }

func (*reply) Close() error { return nil }

// parsedQuery is kept from one request to the next, since a flood of them has the same.
type parsedQuery struct {
	text   string
	values url.Values
}

func (n *Connection) parse(raw *http.Request, body []byte) *request {
	r := &request{ctx: raw.Context(), path: raw.URL.Path, contentType: raw.Header.Get("Content-Type"), body: body}
	r.Connection = n
	if raw.URL.RawQuery != "" {
		last := n.lastQuery.Load()
		if last == nil || last.text != raw.URL.RawQuery {
			last = &parsedQuery{raw.URL.RawQuery, raw.URL.Query()}
			n.lastQuery.Store(last)
		}
		r.query = last.values
	}
	version := r.parsePath()
	r.Verb = r.verb(raw.Method)
	r.kind = (*n.cluster.served.Load())[schema.GroupVersionResource{Group: r.Group, Version: version, Resource: r.Resource}]
	r.format = negotiate(raw.Header.Get("Accept"), r.kind)
	if r.Verb == "create" && r.Subresource == "binding" {
		r.binding = &v1.Binding{}
		r.malformed = decodeBody(body, r.binding)
		r.Node = r.binding.Target.Name
	}
	return r
}

// parsePath reads /api/VERSION or /apis/GROUP/VERSION, then [/namespaces/NAMESPACE]/RESOURCE[/NAME[/SUBRESOURCE]].
func (r *request) parsePath() (version string) {
	path := strings.Trim(r.path, "/")
	next := func() (segment string) {
		segment, path, _ = strings.Cut(path, "/")
		return segment
	}
	switch next() {
	case "api":
	case "apis":
		r.Group = next()
	default:
		return ""
	}
	version = next()
	r.Resource = next()
	r.Name = next()
	if r.Resource == "namespaces" && path != "" && path != "status" {
		r.Namespace = r.Name
		r.Resource = next()
		r.Name = next()
	}
	r.Subresource = path
	return version
}

func (r *request) verb(method string) string {
	collection := r.Resource != "" && r.Name == ""
	switch {
	case method == http.MethodGet && collection && r.flag("watch"):
		return "watch"
	case method == http.MethodGet && collection:
		return "list"
	case method == http.MethodPost:
		return "create"
	case method == http.MethodPut:
		return "update"
	case method == http.MethodDelete && collection:
		return "deletecollection"
	}
	return strings.ToLower(method)
}

func (r *request) writes() bool {
	return r.kind != nil && r.Verb != "get" && r.Verb != "list" && r.Verb != "watch"
}

func (r *request) flag(name string) bool {
	value := r.query.Get(name)
	return value == "true" || value == "1"
}

func (r *request) respond(code int, body []byte) *http.Response {
	r.reply.Reset(body)
	response := newResponse(code, replyHeaders[r.format], &r.reply)
	response.ContentLength = int64(len(body))
	return response
}

func (r *request) refuse(status metav1.Status) *http.Response {
	if status.Code == 0 {
		status.Code = http.StatusInternalServerError
	}
	response := r.respond(int(status.Code), r.format.appendObject(nil, statusKind, &status))
	if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
		response.Header.Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	return response
}

func newResponse(code int, header http.Header, body io.ReadCloser) *http.Response {
	return &http.Response{
		StatusCode: code, Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: header.Clone(), Body: body, ContentLength: -1,
	}
}
