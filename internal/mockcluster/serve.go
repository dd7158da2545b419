package mockcluster

import (
	"errors"
	"net/http"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

var (
	statusKind = schema.GroupVersionKind{Version: "v1", Kind: "Status"}

	errNoRoute = failure(http.StatusNotFound, metav1.StatusReasonNotFound, "the server could not find the requested resource")

	// succeeded is the body of a reply that carries no object.
	succeeded = map[format][]byte{
		formatJSON:     formatJSON.appendObject(nil, statusKind, &metav1.Status{Status: metav1.StatusSuccess}),
		formatProtobuf: formatProtobuf.appendObject(nil, statusKind, &metav1.Status{Status: metav1.StatusSuccess}),
	}
)

func failure(code int32, reason metav1.StatusReason, message string) *apierrors.StatusError {
	return &apierrors.StatusError{
		ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message},
	}
}

// serve answers a request. An error that is not an API error is a failure of the network.
func (c *Cluster) serve(r *request) (*http.Response, error) {
	if r.Resource == "" {
		return c.discover(r)
	}
	if r.writes() {
		return c.serveWrite(r)
	}
	if err := r.checkRoute(); err != nil {
		return nil, err
	}
	if r.Verb == "get" {
		c.mu.Lock()
		found, err := r.kind.find(key{r.Namespace, r.Name})
		c.mu.Unlock()
		if err != nil {
			return nil, err
		}
		return r.respond(http.StatusOK, r.format.appendRecord(nil, r.kind, found, found.revision)), nil
	}
	s, err := parseSelector(r.kind, r.Namespace, r.query)
	if err != nil {
		return nil, err
	}
	if r.Verb == "watch" {
		return c.watch(r, s)
	}
	c.mu.Lock()
	records := r.kind.table.list(s)
	revision := c.revision
	c.mu.Unlock()
	return r.respond(http.StatusOK, r.format.encodeList(r.kind, records, revision)), nil
}

func (r *request) checkRoute() error {
	if r.kind == nil || r.Subresource != "" && !slices.Contains(r.kind.subresources(), r.Subresource) {
		return errNoRoute
	}
	everywhere := r.Namespace == "" && (r.Verb == "list" || r.Verb == "watch")
	if !everywhere && r.kind.is(namespaced) != (r.Namespace != "") {
		return errNoRoute
	}
	if r.Subresource != "" && !slices.Contains(subresourceVerbs[r.Subresource], r.Verb) ||
		r.Subresource == "" && r.Verb == "create" && r.Name != "" {
		return apierrors.NewMethodNotSupported(r.kind.gr(), r.Verb)
	}
	return r.malformed
}

func (c *Cluster) serveWrite(r *request) (*http.Response, error) {
	if err := r.checkRoute(); err != nil {
		return nil, err
	}
	object, err := c.carryOut(r)
	if err != nil {
		var status apierrors.APIStatus
		if !errors.Is(err, errReset) && !errors.As(err, &status) {
			err = apierrors.NewInternalError(err)
		}
		return nil, err
	}
	code := http.StatusOK
	if r.Verb == "create" {
		code = http.StatusCreated
	}
	if object == nil {
		return r.respond(code, succeeded[r.format]), nil
	}
	return r.respond(code, r.format.appendObject(nil, r.kind.gvk, object)), nil
}

// carryOut makes the write that the request asks for, and returns the object to answer with, if any.
func (c *Cluster) carryOut(r *request) (Object, error) {
	c.mu.Lock()
	defer c.unlock()
	if r.Connection.isCut() {
		return nil, errReset
	}
	w := write{Cluster: c, kind: r.kind, key: key{r.Namespace, r.Name}, subresource: r.Subresource, dryRun: r.query.Has("dryRun")}
	switch {
	case r.Subresource == "binding":
		return nil, w.bind(r.binding)
	case r.Subresource == "eviction":
		var eviction policyv1.Eviction
		if err := decodeBody(r.body, &eviction); err != nil {
			return nil, err
		}
		return nil, w.evict(&eviction)
	case r.Verb == "create", r.Verb == "update":
		object := r.kind.newObject()
		if err := decodeBody(r.body, object); err != nil {
			return nil, err
		}
		if r.Verb == "create" {
			return w.create(object)
		}
		return w.replace(object)
	case r.Verb == "patch" && types.PatchType(r.contentType) == types.ApplyYAMLPatchType:
		return w.apply(r.query.Get("fieldManager"), r.body)
	case r.Verb == "patch":
		return w.patch(types.PatchType(r.contentType), r.body)
	case r.Verb == "delete", r.Verb == "deletecollection":
		return w.serveDelete(r)
	}
	return nil, apierrors.NewMethodNotSupported(r.kind.gr(), r.Verb)
}

func (w write) serveDelete(r *request) (Object, error) {
	var options metav1.DeleteOptions
	if len(r.body) > 0 {
		if err := decodeBody(r.body, &options); err != nil {
			return nil, err
		}
	}
	w.dryRun = w.dryRun || len(options.DryRun) > 0
	if r.Verb == "delete" {
		return w.delete(options)
	}
	s, err := parseSelector(r.kind, r.Namespace, r.query)
	if err != nil {
		return nil, err
	}
	for _, found := range r.kind.table.list(s) {
		w.key = found.key
		if _, err := w.delete(options); err != nil {
			return nil, err
		}
	}
	return nil, nil
}
