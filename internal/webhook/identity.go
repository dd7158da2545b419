package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	yunikorn    = "yunikorn.apache.org/"
	userInfoKey = yunikorn + "user.info"
	userNameKey = yunikorn + "username"
)

// userInfo is the value of the annotation.
type userInfo struct {
	User   string   `json:"user"`
	Groups []string `json:"groups"`
}

// stampOf must give the very text that the chart's policy builds, since CEL cannot parse JSON.
func stampOf(who authenticationv1.UserInfo) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(userInfo{who.Username, append([]string{}, who.Groups...)}) // strings cannot fail
	return strings.TrimSuffix(text.String(), "\n")
}

// namesUser reports whether the template names a user in either way that the scheduler reads.
func (t *template) namesUser() bool {
	return t.Metadata.Annotations[userInfoKey] != "" || t.Metadata.Labels[userNameKey] != ""
}

// isController recognises kube-controller-manager, with and without an account for each controller.
func isController(who authenticationv1.UserInfo) bool {
	return who.Username == "system:kube-controller-manager" || slices.Contains(who.Groups, "system:serviceaccounts:kube-system")
}

func (a *Admitter) trusts(who authenticationv1.UserInfo, settings *settings) bool {
	if slices.Contains(a.rules.TrustedUsers, who.Username) ||
		slices.ContainsFunc(who.Groups, func(group string) bool { return slices.Contains(a.rules.TrustedGroups, group) }) {
		return true
	}
	if settings != nil {
		return settings.trusts(who)
	}
	return isController(who)
}

// identityFor returns the annotation that a pod or template must have, or "" to leave it as it is.
func (a *Admitter) identityFor(r *request, t *template, settings *settings) (string, error) {
	switch {
	case settings != nil && settings.bypassAuth, t.namesUser() && a.trusts(r.UserInfo, settings):
		return "", nil
	case isController(r.UserInfo) && (r.Kind.Kind != "Pod" || !t.namesUser()):
		// A controller is never named as the submitter. Also, a Deployment would keep
		// replacing a ReplicaSet whose template had been stamped, since it differs from its own.
		return "", nil
	}
	given := t.Metadata.Annotations[userInfoKey]
	if r.Operation == admissionv1.Update {
		old, err := readTemplate(r.Kind.Kind, r.OldObject.Raw)
		if err != nil {
			return "", err
		}
		// Whoever changes the template becomes its submitter. Jobs are exempt, since what they run cannot be changed.
		if r.Kind.Kind != "Job" && !equalButForIdentity(old, t) {
			return stampOf(r.UserInfo), nil
		}
		if before := old.Metadata.Annotations[userInfoKey]; given == "" || given == before {
			return before, nil // A new stamp would replace every pod.
		}
	}
	var named userInfo
	if given != "" && (json.Unmarshal([]byte(given), &named) != nil || named.User != r.UserInfo.Username) {
		return "", forgery(r)
	}
	return stampOf(r.UserInfo), nil
}

// equalButForIdentity compares all fields, those of newer versions of Kubernetes too.
func equalButForIdentity(a, b *template) bool {
	var contents [2]map[string]any
	for i, t := range []*template{a, b} {
		_ = json.Unmarshal(t.raw, &contents[i]) // readTemplate has parsed it
		unstructured.RemoveNestedField(contents[i], "metadata", "annotations", userInfoKey)
		if _, has := t.Metadata.Annotations[userInfoKey]; has && len(t.Metadata.Annotations) == 1 {
			unstructured.RemoveNestedField(contents[i], "metadata", "annotations")
		}
	}
	return reflect.DeepEqual(contents[0], contents[1])
}

// vouch is asked about a request that names another user and that the policy
// would refuse, where YuniKorn's settings may trust more than the policy can know.
func (a *Admitter) vouch(_ context.Context, r *request) (verdict, error) {
	if settings := a.settings.Load(); settings != nil && settings.bypassAuth || a.trusts(r.UserInfo, settings) {
		return verdict{}, nil
	}
	return verdict{}, forgery(r)
}

func forgery(r *request) error {
	return fmt.Errorf("%s may not submit as another user: remove the annotation %s and the label %s, and allot fills in the submitter",
		r.UserInfo.Username, userInfoKey, userNameKey)
}
