package api

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/allot-scheduler/allot/internal/api/route"
)

// pipes is a listener in memory, so that time-outs run in virtual time.
type pipes struct {
	*rig
	accepted chan net.Conn
}

type pipeEnd struct {
	net.Conn
	from byte
}

func (p pipeEnd) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, p.from)} }

func (p pipes) Addr() net.Addr { return pipeEnd{from: 1}.RemoteAddr() }
func (p pipes) Close() error   { close(p.accepted); return nil }

func (p pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p.accepted; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func overPipes(t *testing.T, test func(pipes)) {
	t.Helper()
	onBusyCluster(t, func(r *rig) {
		p, server := pipes{r, make(chan net.Conn)}, newHTTPServer(r.handler, slog.New(slog.DiscardHandler))
		go func() { _ = server.Serve(p) }()
		defer func() { _ = server.Close() }()
		test(p)
	})
}

// dial sends some text, and reads nothing.
func (p pipes) dial(from byte, text string) net.Conn {
	client, server := net.Pipe()
	p.accepted <- pipeEnd{server, from}
	go func() { _, _ = io.WriteString(client, text) }()
	synctest.Wait()
	return client
}

func (p pipes) ask(token, target string, more ...string) net.Conn {
	return p.dial(1, fmt.Sprintf("%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n%s\r\n", target, token, strings.Join(more, "")))
}

// status is 0 if the connection ends with no answer.
func status(conn net.Conn) int {
	answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0
	}
	_, _ = io.Copy(io.Discard, answer.Body)
	_ = answer.Body.Close()
	return answer.StatusCode
}

func (p pipes) answers(what string, conn net.Conn, want int, after time.Duration) {
	p.t.Helper()
	began := time.Now()
	if got := status(conn); got != want || time.Since(began).Truncate(time.Second) != after {
		p.t.Errorf("%s: %d after %v, want %d after %v", what, got, time.Since(began), want, after)
	}
}

func TestSlowSendersAreCutOffAndHoldUpNoOtherUser(t *testing.T) {
	overPipes(t, func(p pipes) {
		const validate = "POST /ws/v1/validate-conf"
		p.answers("silence", p.dial(1, ""), 0, headerTimeout)
		p.answers("long headers", p.ask("red", "GET /healthz", "X: ", strings.Repeat("x", 2*mostHeaderBytes), "\r\n"), 431, 0)
		stalled := p.ask("red", validate, "Content-Length: 9\r\n")
		p.answers("another user's body", p.ask("blue", validate), 200, 0)
		p.answers("a body that never comes", stalled, 400, route.ReadTimeout)
	})
}

func TestSlowReadersAreCutOffAndHoldUpNoOtherUser(t *testing.T) {
	overPipes(t, func(p pipes) {
		const heavy, large, stream = "GET /debug/fullstatedump", "GET /api/v1/openapi.json", "GET /ws/v1/events/stream"
		for range mostHeavy.OfClient {
			p.ask("red", heavy)
		}
		p.answers("another user's dump", p.ask("blue", heavy), 200, 0)
		p.answers("one dump too many", p.ask("red", heavy), 429, route.TurnTimeout)
		time.Sleep(writeTimeout - route.TurnTimeout - time.Second)
		p.answers("a dump as the stalled ones end", p.ask("red", heavy), 200, time.Second)

		for user := range mostCalls.InAll / mostCalls.OfClient {
			p.expect("blue", "/api/v1/cluster", 200, "")
			for range mostCalls.OfClient {
				p.ask(fmt.Sprint("user", user), large)
			}
			p.expect(fmt.Sprint("user", user), "/api/v1/cluster", 429, "64 for one user")
		}
		if answer := p.send("blue", "/ws/v1/clusters", ""); answer.Code != 429 || answer.Header().Get("Retry-After") == "" {
			t.Errorf("with all turns taken: %d %v", answer.Code, answer.Header())
		}
		p.answers("a probe", p.ask("", "GET /healthz"), 200, 0)
		time.Sleep(writeTimeout + time.Second)

		p.configure("event.maxStreamsPerHost", "1")
		p.ask("red", stream)
		p.expect("red", stream, 503, "Too many")
		time.Sleep(11 * time.Second) // A stream waits 10 s for its reader.
		p.expect("red", stream, 200, "InstanceUUID")
	})
}

func TestOneAddressCannotTakeAllConnections(t *testing.T) {
	overPipes(t, func(p pipes) {
		const probe = "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
		for range mostConnections.OfClient {
			p.dial(2, "")
		}
		p.answers("one more", p.dial(2, probe), 0, 0)
		p.answers("another address", p.dial(3, probe), 200, 0)
		time.Sleep(headerTimeout + time.Second)
		p.answers("once those have gone", p.dial(2, probe), 200, 0)
	})
}
