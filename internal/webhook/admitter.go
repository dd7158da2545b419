package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// maxReview has room for an object and its old self, each at the API server's own limit.
const maxReview = 7 << 20

// Rules say what is routed and who is trusted.
type Rules struct {
	// SchedulerNames are allot's. Routed pods get the first.
	SchedulerNames []string
	// DefaultSchedulerNames are the names that a pod has when nobody chose one.
	DefaultSchedulerNames []string
	// The trusted may pass another's identity on, as Kubernetes' own controllers may.
	TrustedUsers, TrustedGroups []string
	// YuniKorn turns on the admissionController.* settings and the namespace annotations.
	YuniKorn bool
}

// Admitter answers the API server from what it has observed. It is safe for concurrent use.
type Admitter struct {
	rules      Rules
	log        *slog.Logger
	namespaces sync.Map                 // name to annotations
	settings   atomic.Pointer[settings] // nil unless rules.YuniKorn
	checking   chan struct{}            // one configuration at a time, since a large one takes much memory

	mutex      sync.Mutex
	configMaps map[string]*v1.ConfigMap
}

// NewAdmitter returns one that has observed nothing.
func NewAdmitter(rules Rules, log *slog.Logger) *Admitter {
	a := &Admitter{rules: rules, log: log, checking: make(chan struct{}, 1), configMaps: map[string]*v1.ConfigMap{}}
	if rules.YuniKorn {
		defaults, _, _ := readSettings(nil)
		a.settings.Store(defaults)
	}
	return a
}

// Observe takes in a namespace, or one of the configuration's ConfigMaps.
func (a *Admitter) Observe(object any, exists bool) {
	switch object := object.(type) {
	case *v1.Namespace:
		if exists {
			a.namespaces.Store(object.Name, object.Annotations)
		} else {
			a.namespaces.Delete(object.Name)
		}
	case *v1.ConfigMap:
		a.mutex.Lock()
		defer a.mutex.Unlock()
		a.configMaps[object.Name] = object
		if !exists {
			delete(a.configMaps, object.Name)
		}
		if a.rules.YuniKorn {
			a.reloadSettings()
		}
	}
}

// Handler returns the paths that the chart's webhook configurations name.
func (a *Admitter) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /route", judge(func(ctx context.Context, r *request) (verdict, error) { return a.mutate(ctx, r, true) }))
	mux.Handle("POST /stamp", judge(func(ctx context.Context, r *request) (verdict, error) { return a.mutate(ctx, r, false) }))
	mux.Handle("POST /manage", judge(func(ctx context.Context, r *request) (verdict, error) { return a.manage(ctx, r, false) }))
	mux.Handle("POST /manage-all", judge(func(ctx context.Context, r *request) (verdict, error) { return a.manage(ctx, r, true) }))
	mux.Handle("POST /vouch", judge(a.vouch))
	mux.Handle("POST /check", judge(a.checkConfigMap))
	return mux
}

type request = admissionv1.AdmissionRequest

// verdict is what comes with an admission.
type verdict struct {
	patch    []edit
	warnings []string
}

// edit is one step of a JSON patch.
type edit struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// judge admits a request, or refuses it with an error.
type judge func(context.Context, *request) (verdict, error)

func (j judge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxReview))
	if err == nil {
		err = json.Unmarshal(body, &review)
	}
	if err == nil && review.Request == nil {
		err = errors.New("it holds no request")
	}
	if err != nil {
		http.Error(w, fmt.Sprintf("the body is not an AdmissionReview of at most %d MiB: %v", maxReview>>20, err), http.StatusBadRequest)
		return
	}
	verdict, err := j(r.Context(), review.Request)
	response := &admissionv1.AdmissionResponse{UID: review.Request.UID, Warnings: verdict.warnings}
	if err == nil && len(verdict.patch) > 0 {
		response.PatchType = new(admissionv1.PatchTypeJSONPatch)
		response.Patch, err = json.Marshal(verdict.patch)
	}
	response.Allowed = err == nil
	if err != nil {
		response.Result = &metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: err.Error()}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response}) // fails only if the caller has gone
}
