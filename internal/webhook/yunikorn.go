package webhook

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/allot-scheduler/allot/internal/config"
)

const (
	settingPrefix = "admissionController."

	appIDKey = yunikorn + "app-id"
	queueKey = yunikorn + "queue"
	// On a namespace:
	enableKey        = yunikorn + "namespace.enableYuniKorn"
	generateAppIDKey = yunikorn + "namespace.generateAppId"
)

// settings are YuniKorn's admissionController.* keys.
type settings struct {
	process, bypass, label, noLabel            patterns
	systemUsers, externalUsers, externalGroups patterns
	uniqueAppID, bypassAuth, trustControllers  bool
}

// patterns match anywhere in a name.
type patterns []*regexp.Regexp

func (p patterns) match(name string) bool {
	return slices.ContainsFunc(p, func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) })
}

// CheckSettings says which of the admissionController.* keys among a
// configuration's settings cannot be read, and which have no effect.
func CheckSettings(values map[string]string) (faults, unused []string) {
	_, faults, unused = readSettings(values)
	return faults, unused
}

// readSettings gives a key that cannot be read its default.
func readSettings(values map[string]string) (s *settings, faults, unused []string) {
	s = &settings{
		bypass:           patterns{regexp.MustCompile(`^kube-system$`)},
		systemUsers:      patterns{regexp.MustCompile(`^system:serviceaccount:kube-system:|^system:kube-controller-manager$`)},
		trustControllers: true,
	}
	lists := map[string]*patterns{
		"filtering.processNamespaces": &s.process, "filtering.bypassNamespaces": &s.bypass,
		"filtering.labelNamespaces": &s.label, "filtering.noLabelNamespaces": &s.noLabel,
		"accessControl.systemUsers":   &s.systemUsers,
		"accessControl.externalUsers": &s.externalUsers, "accessControl.externalGroups": &s.externalGroups,
	}
	switches := map[string]*bool{
		"filtering.generateUniqueAppId": &s.uniqueAppID,
		"accessControl.bypassAuth":      &s.bypassAuth, "accessControl.trustControllers": &s.trustControllers,
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		name, ok := strings.CutPrefix(key, settingPrefix)
		text := strings.TrimSpace(values[key])
		switch {
		case !ok:
		case lists[name] != nil:
			if list, err := readPatterns(text); err != nil {
				faults = append(faults, fmt.Sprintf("%s: %v", key, err))
			} else {
				*lists[name] = list
			}
		case switches[name] != nil:
			if on, err := strconv.ParseBool(text); err != nil {
				faults = append(faults, fmt.Sprintf("%s is %.40q, and must be true or false", key, text))
			} else {
				*switches[name] = on
			}
		default:
			unused = append(unused, key)
		}
	}
	return s, faults, unused
}

func readPatterns(text string) (patterns, error) {
	var list patterns
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if item == "" {
			continue // It would match everyone.
		}
		pattern, err := regexp.Compile(item)
		if err != nil {
			return nil, err
		}
		list = append(list, pattern)
	}
	return list, nil
}

// reloadSettings must be called with the mutex locked.
func (a *Admitter) reloadSettings() {
	source, err := config.FromNamespace(a.configMaps)
	if err != nil {
		a.log.Error("The last good settings stay in force", "error", err)
		return
	}
	next, faults, unused := readSettings(source.Settings)
	for _, fault := range faults {
		a.log.Error("A setting cannot be read, and has its default", "error", fault)
	}
	if len(unused) > 0 {
		a.log.Warn("Some of YuniKorn's settings are unused", "keys", unused)
	}
	a.settings.Store(next)
}

func (s *settings) trusts(who authenticationv1.UserInfo) bool {
	return s.trustControllers && s.systemUsers.match(who.Username) ||
		s.externalUsers.match(who.Username) || slices.ContainsFunc(who.Groups, s.externalGroups.match)
}

// annotationsOf waits a moment for a namespace that is so new that the watch has not brought it.
func (a *Admitter) annotationsOf(ctx context.Context, namespace string) map[string]string {
	found, ok := a.namespaces.Load(namespace)
	if !ok {
		_ = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, time.Second, false, func(context.Context) (bool, error) {
			found, ok = a.namespaces.Load(namespace)
			return ok, nil
		})
	}
	annotations, _ := found.(map[string]string)
	return annotations
}

// treatment says whether a namespace's pods are routed, and whether they are given an application ID.
func (s *settings) treatment(namespace string, annotations map[string]string) (routed, labelled bool) {
	decide := func(key string, include, exclude patterns) bool {
		if text, ok := annotations[key]; ok {
			on, _ := strconv.ParseBool(strings.TrimSpace(text))
			return on
		}
		return (len(include) == 0 || include.match(namespace)) && !exclude.match(namespace)
	}
	return decide(enableKey, s.process, s.bypass), decide(generateAppIDKey, s.label, s.noLabel)
}

// labelsFor returns the labels that YuniKorn would give a pod.
func (s *settings) labelsFor(namespace string, pod *template) map[string]string {
	labels := pod.Metadata.Labels
	wanted := map[string]string{}
	id := labels[appIDKey]
	if cmp.Or(id, pod.Metadata.Annotations[appIDKey], labels["applicationId"], labels["spark-app-selector"]) == "" {
		id = strings.TrimRight(fmt.Sprintf("%.*s", validation.LabelValueMaxLength, "yunikorn-"+namespace+"-autogen"), "-")
		if s.uniqueAppID {
			id = fmt.Sprintf("%.26s-uniqueautogen", namespace) // The scheduler puts the pod's UID instead of the suffix.
		}
	}
	if id != "" {
		wanted[appIDKey] = id
		wanted["applicationId"] = id
	}
	if queue := labels[queueKey]; queue != "" {
		wanted["queue"] = queue
	}
	return wanted
}
