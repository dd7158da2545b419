//go:build e2e && !linux

package e2e

import "os/exec"

// dieWithParent has no means outside Linux: there, a test that ends without its cleanup leaves its children.
func dieWithParent(*exec.Cmd) {}
