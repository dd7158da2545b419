package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/allot-scheduler/allot/internal/webhook"
)

// BenchmarkAdmission times the handler from a review's bytes to the answer's, for a pod
// of about 10 KB that is routed, stamped and, with YuniKorn's settings, labelled.
func BenchmarkAdmission(b *testing.B) {
	pod := v1.Pod{Spec: v1.PodSpec{SchedulerName: "default-scheduler", Containers: []v1.Container{{Name: "main", Image: "spark"}}}}
	pod.Labels, pod.Annotations = map[string]string{}, map[string]string{}
	for i := range 100 {
		key := fmt.Sprintf("example.com/key-%d", i%15)
		pod.Labels[key], pod.Annotations[key] = "value", "a value that is somewhat longer"
		pod.Spec.Containers[0].Env = append(pod.Spec.Containers[0].Env,
			v1.EnvVar{Name: fmt.Sprint("SPARK_JAVA_OPT_", i), Value: "-Dspark.driver.host=driver-svc.analytics.svc.local"})
	}
	body, err := json.Marshal(admissionv1.AdmissionReview{Request: &admissionv1.AdmissionRequest{
		Kind: metav1.GroupVersionKind{Kind: "Pod"}, Operation: admissionv1.Create, Namespace: "team", Object: runtime.RawExtension{Object: &pod},
		UserInfo: authenticationv1.UserInfo{Username: "ann@example.com", Groups: []string{"analysts", "staff", "system:authenticated"}},
	}})
	if err != nil {
		b.Fatal(err)
	}
	for _, profile := range []struct {
		name     string
		yunikorn bool
		edits    int
	}{{"default", false, 2}, {"yunikorn", true, 4}} {
		b.Run(profile.name, func(b *testing.B) {
			admitter := webhook.NewAdmitter(webhook.Rules{
				SchedulerNames: []string{"allot"}, DefaultSchedulerNames: []string{"default-scheduler"}, YuniKorn: profile.yunikorn,
			}, slog.New(slog.DiscardHandler))
			admitter.Observe(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "team"}}, true)
			handler := admitter.Handler()
			var (
				times  []time.Duration
				answer *httptest.ResponseRecorder
			)
			for b.Loop() {
				request := httptest.NewRequest(http.MethodPost, "/route", bytes.NewReader(body))
				answer = httptest.NewRecorder()
				start := time.Now()
				handler.ServeHTTP(answer, request)
				times = append(times, time.Since(start))
			}
			var (
				review admissionv1.AdmissionReview
				edits  []any
			)
			if json.Unmarshal(answer.Body.Bytes(), &review) != nil || json.Unmarshal(review.Response.Patch, &edits) != nil || len(edits) != profile.edits {
				b.Fatalf("the answer is %s", answer.Body)
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2].Seconds()*1e3, "p50-ms")
			b.ReportMetric(times[len(times)*99/100].Seconds()*1e3, "p99-ms")
			b.ReportMetric(float64(len(body)), "review-bytes")
		})
	}
}
