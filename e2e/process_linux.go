//go:build e2e

package e2e

import (
	"os/exec"
	"syscall"
)

// dieWithParent covers the ends of a test that run no cleanup: a time-out, a panic, a kill.
func dieWithParent(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
