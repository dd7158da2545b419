package mockcluster

import (
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// selector chooses records. Its zero value chooses all.
type selector struct {
	namespace string
	tests     []func(*record) bool
}

var metadataFields = map[string]func(*record) string{
	"metadata.name":      func(r *record) string { return r.name },
	"metadata.namespace": func(r *record) string { return r.namespace },
}

func parseSelector(k *kind, namespace string, query url.Values) (selector, error) {
	s := selector{namespace: namespace}
	byField, err := fields.ParseSelector(query.Get("fieldSelector"))
	if err != nil {
		return s, apierrors.NewBadRequest(err.Error())
	}
	for _, term := range byField.Requirements() {
		read := metadataFields[term.Field]
		if read == nil {
			read = k.fields[term.Field]
		}
		if read == nil {
			return s, apierrors.NewBadRequest("field label not supported: " + term.Field)
		}
		equal := term.Operator != selection.NotEquals
		s.tests = append(s.tests, func(r *record) bool { return (read(r) == term.Value) == equal })
	}
	byLabel, err := labels.Parse(query.Get("labelSelector"))
	if err != nil {
		return s, apierrors.NewBadRequest(err.Error())
	}
	if !byLabel.Empty() {
		s.tests = append(s.tests, func(r *record) bool { return byLabel.Matches(k.labels(r)) })
	}
	return s, nil
}

func (s selector) matches(r *record) bool {
	if r == nil || s.namespace != "" && r.namespace != s.namespace {
		return false
	}
	for _, test := range s.tests {
		if !test(r) {
			return false
		}
	}
	return true
}

// labels decodes no more of the record than it must.
func (k *kind) labels(r *record) labels.Set {
	if k.goType == nil {
		return k.decode(r).GetLabels()
	}
	var partial metav1.PartialObjectMetadata
	utilruntime.Must(partial.Unmarshal(r.data))
	utilruntime.Must(partial.Unmarshal(r.tail))
	return partial.Labels
}

// selects reports whether the selector, which may be malformed, matches the labels.
func selects(s *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(s)
	return err == nil && parsed.Matches(set)
}
