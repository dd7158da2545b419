// Package scale measures how the core's cost grows with its work. It plays whole
// workloads in virtual time, with no Kubernetes, and so builds in seconds.
package scale
