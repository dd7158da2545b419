// Package e2e tests allot against real servers on loopback: go test -tags e2e -count=1 ./e2e.
//
// [StartCluster] takes etcd and kube-apiserver from the folder in KUBEBUILDER_ASSETS, or else builds them from Go
// modules into the user's cache. That takes about six minutes, once, so give the first run -timeout 30m.
// E2E_PARALLEL sets how many scenarios are played at a time; each needs about 500 MiB.
// E2E_ALLOT is the absolute path of a binary to test, such as a release's, in place of the checkout's.
// The tag operators adds tests with the controllers of JobSet and KubeRay, built from the module in the folder operators.
// The tests of the chart and of admission need helm on the PATH.
//
// Without the tag only the mock's half of the conformance test runs.
package e2e
