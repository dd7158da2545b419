// Package client reads /api/v1 from a scheduler: at an address, or wherever a cluster's Lease says that it leads.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	_ "k8s.io/client-go/plugin/pkg/client/auth" // The auth providers that kubectl knows, such as oidc.
	"k8s.io/client-go/rest"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
)

const (
	patience      = 30 * time.Second
	largestAnswer = 64 << 20
	pageSize      = 2000
	// mostReadings is how often AtOneMoment begins anew.
	mostReadings = 3
)

// Client asks one scheduler.
type Client struct {
	base string
	http *http.Client
	// detour says why a better way was not taken, if one was not.
	detour error
	// moment is set within AtOneMoment. It is empty until the first answer.
	moment *string
}

// refusal is an error that the scheduler itself has answered with.
type refusal v1.Error

func (r *refusal) Error() string {
	if r.Code == http.StatusUnauthorized {
		return r.Message + " (give a Kubernetes token with --token or ALLOT_TOKEN)"
	}
	return r.Message
}

// NotFound is the error for a list that lacks what was asked for by name.
func NotFound(message string) error { return &refusal{Code: http.StatusNotFound, Message: message} }

// IsNotFound reports that the scheduler was reached, and has no such thing.
func IsNotFound(err error) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.Code == http.StatusNotFound
}

func (c *Client) unreached(err error) error {
	if c.detour != nil {
		err = fmt.Errorf("%w; and through the API server's proxy: %w", c.detour, err)
	}
	return fmt.Errorf("reach the scheduler: %w", err)
}

// refused tells the scheduler's errors from those of the API server, and of whatever else has answered.
func (c *Client) refused(status string, body *json.Decoder) error {
	var answer struct {
		v1.Error
		Kind string
	}
	switch {
	case body.Decode(&answer) != nil || answer.Code == 0:
		return c.unreached(fmt.Errorf("%s answers %s", c.base, status))
	case answer.Kind == "Status":
		return c.unreached(errors.New(answer.Message))
	}
	return new(refusal(answer.Error))
}

// New returns a client of the scheduler at config.Host. It sends nothing.
func New(config *rest.Config) (*Client, error) {
	address, err := url.Parse(config.Host)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, fmt.Errorf("%q is not an address such as http://127.0.0.1:9080", config.Host)
	}
	return newAt(config.Host, config)
}

// newAt returns a client of the scheduler at an address, with a configuration's
// credentials. Its Host must stay the cluster's: client-go keeps OIDC tokens by
// that, and for another Host would refresh them again with a spent refresh token.
func newAt(address string, config *rest.Config) (*Client, error) {
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	// The transport adds credentials to every request, so a redirect would carry them elsewhere.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{base: strings.TrimRight(address, "/"), http: &http.Client{Transport: transport, Timeout: patience, CheckRedirect: stay}}, nil
}

// AtOneMoment calls read with a client whose answers all come from one moment of the scheduler, so that their
// figures agree. If the scheduler forgets that moment half way, read is called again.
func AtOneMoment[T any](c *Client, read func(*Client) (T, error)) (value T, err error) {
	if c.moment != nil {
		return read(c)
	}
	for range mostReadings {
		pinned := *c
		pinned.moment = new(string)
		value, err = read(&pinned)
		if refused, ok := errors.AsType[*refusal](err); !ok || refused.Code != http.StatusGone {
			break
		}
	}
	return value, err
}

// Get reads the route of these segments, which it escapes.
func Get[T any](ctx context.Context, c *Client, query url.Values, segments ...string) (T, error) {
	return send[T](ctx, c, http.MethodGet, query, segments)
}

// Post is like Get, for a route that gives an order.
func Post[T any](ctx context.Context, c *Client, query url.Values, segments ...string) (T, error) {
	return send[T](ctx, c, http.MethodPost, query, segments)
}

func send[T any](ctx context.Context, c *Client, method string, query url.Values, segments []string) (T, error) {
	var value T
	address := c.base + "/api/v1"
	for _, segment := range segments {
		address += "/" + url.PathEscape(segment)
	}
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return value, err
	}
	request.URL.RawQuery = query.Encode()
	if c.moment != nil && *c.moment != "" {
		request.Header.Set(v1.MomentHeader, *c.moment)
	}
	answer, err := c.http.Do(request)
	if err != nil {
		return value, c.unreached(err)
	}
	defer func() { _ = answer.Body.Close() }()
	if c.moment != nil && *c.moment == "" {
		*c.moment = answer.Header.Get(v1.MomentHeader)
	}
	body := json.NewDecoder(io.LimitReader(answer.Body, largestAnswer))
	if answer.StatusCode != http.StatusOK {
		return value, c.refused(answer.Status, body)
	}
	if err := body.Decode(&value); err != nil {
		return value, fmt.Errorf("the answer of %s is not allot's: %w", c.base, err)
	}
	return value, nil
}

// List reads all pages of a list, from one moment. It leaves out the filters that are empty.
func List[T any](ctx context.Context, c *Client, filters map[string]string, segments ...string) ([]T, error) {
	return AtOneMoment(c, func(c *Client) ([]T, error) { return listPages[T](ctx, c, filters, segments) })
}

func listPages[T any](ctx context.Context, c *Client, filters map[string]string, segments []string) ([]T, error) {
	type page struct {
		v1.Paging
		Items []T `json:"items"`
	}
	query := url.Values{"limit": {strconv.Itoa(pageSize)}}
	for name, value := range filters {
		if value != "" {
			query.Set(name, value)
		}
	}
	for items := []T{}; ; {
		query.Set("offset", strconv.Itoa(len(items)))
		next, err := Get[page](ctx, c, query, segments...)
		items = append(items, next.Items...)
		if err != nil || len(next.Items) == 0 || len(items) >= next.Total {
			return items, err
		}
	}
}
