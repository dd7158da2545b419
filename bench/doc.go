// Package bench holds the benchmarks behind docs/performance.md. Each reports
// one rate and the peak memory, and checks its result after the timed part.
package bench
