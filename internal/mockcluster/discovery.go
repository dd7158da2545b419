package mockcluster

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"
)

var (
	resourceVerbs    = []string{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"}
	subresourceVerbs = map[string][]string{
		"binding":  {"create"},
		"eviction": {"create"},
		"resize":   {"get", "patch", "update"},
		"status":   {"get", "patch", "update"},
	}
)

// discover serves the paths that name no resource, in the form without aggregation that every client understands.
func (c *Cluster) discover(r *request) (*http.Response, error) {
	var document any
	switch path := strings.Trim(r.path, "/"); path {
	case "healthz", "livez", "readyz":
		return r.respond(http.StatusOK, []byte("ok")), nil
	case "version":
		v, err := utilversion.ParseGeneric(c.options.Version)
		if err != nil {
			return nil, apierrors.NewInternalError(err)
		}
		document = version.Info{Major: strconv.Itoa(int(v.Major())), Minor: strconv.Itoa(int(v.Minor())), GitVersion: c.options.Version}
	case "api":
		document = metav1.APIVersions{TypeMeta: metav1.TypeMeta{Kind: "APIVersions"}, Versions: []string{"v1"}}
	case "apis":
		document = c.groups()
	default:
		root, groupVersion, _ := strings.Cut(path, "/")
		list := c.resources(groupVersion)
		if root != "api" && root != "apis" || len(list.APIResources) == 0 {
			return nil, errNoRoute
		}
		document = list
	}
	body, err := json.Marshal(document)
	if err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	return r.respond(http.StatusOK, body), nil
}

func (c *Cluster) servedKinds() []*kind {
	return slices.SortedFunc(maps.Values(*c.served.Load()), func(a, b *kind) int {
		return cmp.Or(cmp.Compare(a.gvk.Group, b.gvk.Group), cmp.Compare(a.gvk.Version, b.gvk.Version), cmp.Compare(a.resource, b.resource))
	})
}

func (c *Cluster) groups() metav1.APIGroupList {
	list := metav1.APIGroupList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroupList"}}
	var last schema.GroupVersion
	for _, k := range c.servedKinds() {
		gv := k.gvk.GroupVersion()
		if gv.Group == "" || gv == last {
			continue
		}
		entry := metav1.GroupVersionForDiscovery{GroupVersion: gv.String(), Version: gv.Version}
		if gv.Group != last.Group {
			list.Groups = append(list.Groups, metav1.APIGroup{Name: gv.Group, PreferredVersion: entry})
		}
		group := &list.Groups[len(list.Groups)-1]
		group.Versions = append(group.Versions, entry)
		last = gv
	}
	return list
}

func (c *Cluster) resources(groupVersion string) metav1.APIResourceList {
	list := metav1.APIResourceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: groupVersion}
	for _, k := range c.servedKinds() {
		if k.gvk.GroupVersion().String() != groupVersion {
			continue
		}
		list.APIResources = append(list.APIResources, metav1.APIResource{
			Name: k.resource, SingularName: strings.ToLower(k.gvk.Kind), Kind: k.gvk.Kind, Namespaced: k.is(namespaced), Verbs: resourceVerbs,
		})
		for _, name := range k.subresources() {
			sub := metav1.APIResource{
				Name: joinResource(k.resource, name), Kind: k.gvk.Kind, Namespaced: k.is(namespaced), Verbs: subresourceVerbs[name],
			}
			switch name {
			case "binding":
				sub.Kind = "Binding"
			case "eviction":
				sub.Group = "policy"
				sub.Version = "v1"
				sub.Kind = "Eviction"
			}
			list.APIResources = append(list.APIResources, sub)
		}
	}
	return list
}
