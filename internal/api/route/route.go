// Package route is what allot's own API and YuniKorn's have in common: a route,
// a call to one, who the caller is and what they may see, and turns at what is scarce.
package route

import (
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/allot-scheduler/allot/internal/view"
)

const (
	// JSONType is the content type of an answer.
	JSONType = "application/json; charset=UTF-8"
	// ReadTimeout is how long a client has to send its request.
	ReadTimeout = 15 * time.Second
)

// Route is one method and path.
type Route struct {
	Pattern string
	Answer  Answer
	// Needs is a right that it takes, besides being signed in.
	Needs Right
	// Anytime routes also answer while there is no engine.
	Anytime bool
	// Timeless routes show no figure of the engine, and are given no moment. Nor are those that answer at any time.
	Timeless bool
	// Heavy routes may answer with every pod, so few run at once.
	Heavy bool
	// Stream routes answer without end. They are not compressed, and limit their own number.
	Stream bool
}

// Answer returns what a call is answered with: Encoded, Written, or a value to write as JSON.
type Answer func(*Call) (any, error)

// Encoded is an answer that is JSON already.
type Encoded []byte

// Written is the answer of a route that has written its own.
type Written struct{}

// Delegate leaves the answer to a handler.
func Delegate(handler http.Handler) Answer {
	return func(c *Call) (any, error) {
		handler.ServeHTTP(c.Writer, c.Request)
		return Written{}, nil
	}
}

// Failure is an error with its HTTP status.
type Failure struct {
	Status  int
	Message string
}

func (f *Failure) Error() string { return f.Message }

// Fail returns a Failure.
func Fail(status int, format string, args ...any) error {
	return &Failure{status, fmt.Sprintf(format, args...)}
}

// Call is one request.
type Call struct {
	*http.Request
	// Caller is set by SignIn.
	*Caller
	Writer http.ResponseWriter
	Views  *view.Reader
	// Moment is what all of the answer comes from, unless the route is Anytime or Timeless.
	Moment *view.Moment
	// Identify says who has made a request.
	Identify func(*http.Request) (*Caller, error)
}

// SignIn finds out who the caller is. A second call checks their credentials and rights anew.
func (c *Call) SignIn() (err error) {
	c.Caller, err = c.Identify(c.Request)
	return err
}

// Query returns a parameter of the URL, or nothing.
func (c *Call) Query(name string) string { return c.URL.Query().Get(name) }

// Number reads a whole number from 0 to most.
func (c *Call) Number(name string, absent, most int) (int, error) {
	text := c.Query(name)
	if text == "" {
		return absent, nil
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < 0 || value > most {
		return 0, Fail(http.StatusBadRequest, "%s is %.40q; use a whole number from 0 to %d", name, text, most)
	}
	return value, nil
}

// HostOf returns an address without its port.
func HostOf(address string) string {
	host, _, _ := net.SplitHostPort(address)
	return host
}
