// Package parity tests that the simulator foretells what the whole scheduler
// does. It is apart so that the simulator's own tests need no Kubernetes.
package parity
