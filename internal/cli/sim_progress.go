package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// progressBar is one line that is redrawn, on a terminal only.
type progressBar struct {
	out   io.Writer // nil if it is no terminal
	next  time.Time
	drawn bool
}

const progressPause = 100 * time.Millisecond

func newProgressBar(out io.Writer) *progressBar {
	if file, ok := out.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return &progressBar{}
	}
	return &progressBar{out: out}
}

func (b *progressBar) show(doing string, done, total int64) {
	if b.out == nil || total <= 0 || time.Now().Before(b.next) {
		return
	}
	const width = 30
	done = min(done, total)
	full := int(done * width / total)
	_, _ = fmt.Fprintf(b.out, "\r%s %s%s %3d%%", doing, strings.Repeat("█", full), strings.Repeat("░", width-full), done*100/total)
	b.next = time.Now().Add(progressPause)
	b.drawn = true
}

func (b *progressBar) clear() {
	if b.drawn {
		_, _ = fmt.Fprint(b.out, "\r\x1b[K")
	}
	b.drawn = false
}

// watchedReader shows how far a file is read, and stops with its context.
type watchedReader struct {
	ctx        context.Context
	from       io.Reader
	bar        *progressBar
	read, size int64
}

func (r *watchedReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.from.Read(p)
	r.read += int64(n)
	r.bar.show("Reading", r.read, r.size)
	return n, err
}
