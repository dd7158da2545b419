// Allot is a multi-tenant batch scheduler for Kubernetes.
package main

import (
	"os"

	"github.com/allot-scheduler/allot/internal/cli"
)

func main() { os.Exit(cli.Main()) }
