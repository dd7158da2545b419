//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"runtime"
)

// Process is a child that does not outlive the test.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error
}

// startProcess starts a command that appends its output to a file.
func startProcess(cmd *exec.Cmd, logPath string) (*Process, error) {
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	cmd.Stdout = log
	cmd.Stderr = log
	p := &Process{cmd: cmd, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		defer close(p.done)
		// The kernel ties the child to the thread that started it, which must therefore last as long.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		dieWithParent(cmd)
		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// Signal sends a signal to the process.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Kill ends the process without warning, and waits until it is gone. It may be called again, and on nil.
func (p *Process) Kill() {
	if p != nil {
		_ = p.cmd.Process.Kill() // fails only if it has ended
		<-p.done
	}
}

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the process to end, and returns nil if it succeeded.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

func (p *Process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// tail returns the end of a log.
func tail(path string) string {
	const size = 16 << 10
	text, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	return string(text[max(len(text)-size, 0):])
}
