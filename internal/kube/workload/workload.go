// Package workload knows the objects that people submit, and what their controllers make of pods.
package workload
