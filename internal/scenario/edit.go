package scenario

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	applyv1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/ptr"
)

var applyOptions = metav1.ApplyOptions{FieldManager: "scenario", Force: true}

// handle is one object of any kind.
type handle struct {
	dynamic.ResourceInterface
	name  string
	isPod bool
}

func (p *player) setQueues(ctx context.Context, queues string) error {
	// A manager of its own, so that this and a manifest with other keys of the ConfigMap leave each other alone.
	options := metav1.ApplyOptions{FieldManager: "queues", Force: true}
	config := applyv1.ConfigMap(ConfigMap, Namespace).WithData(map[string]string{"queues.yaml": queues})
	_, err := p.client.CoreV1().ConfigMaps(Namespace).Apply(ctx, config, options)
	return err
}

// apply writes the manifest's status too, since no controller would.
func (p *player) apply(ctx context.Context, manifest *unstructured.Unstructured) error {
	h, err := p.find(ctx, Target{
		APIVersion: manifest.GetAPIVersion(), Kind: manifest.GetKind(), Namespace: manifest.GetNamespace(), Name: manifest.GetName(),
	})
	if err != nil {
		return err
	}
	result, err := h.Apply(ctx, h.name, manifest, applyOptions)
	if _, hasStatus := manifest.Object["status"]; hasStatus && err == nil {
		result, err = h.ApplyStatus(ctx, h.name, manifest, applyOptions)
	}
	if err == nil && h.isPod {
		p.noteWrite(result)
	}
	return err
}

func (p *player) patch(ctx context.Context, patch *Patch) error {
	return p.forEach(ctx, patch.Target, func(h handle) error {
		result, err := h.Patch(ctx, h.name, patchTypes[patch.Type], patch.Body, metav1.PatchOptions{}, strings.Fields(patch.Subresource)...)
		if err == nil && h.isPod {
			p.noteWrite(result)
		}
		return err
	})
}

// delete asks for background propagation, because the other policies wait for a garbage collector.
func (p *player) delete(ctx context.Context, deletion *Deletion) error {
	options := metav1.DeleteOptions{GracePeriodSeconds: deletion.GracePeriodSeconds, PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)}
	return p.forEach(ctx, deletion.Target, func(h handle) error {
		if h.isPod {
			pod, err := h.Get(ctx, h.name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			p.noteDeletion(pod.GetUID())
		}
		return h.Delete(ctx, h.name, options)
	})
}

func (p *player) finishNamed(ctx context.Context, names []string) error {
	for _, name := range names {
		if err := p.endPod(ctx, metav1.NamespaceDefault, name, string(v1.PodSucceeded)); err != nil {
			return err
		}
	}
	return nil
}

func (p *player) end(ctx context.Context, ending *Ending) error {
	if err := p.catchUp(ctx); err != nil {
		return err
	}
	pods := p.snapshot().podsOf(ending.Set, isBound)
	switch {
	case len(pods) == 0:
		return fmt.Errorf("no pod of %s is bound", ending.Set)
	case ending.Count < 0 || ending.Count > len(pods):
		return fmt.Errorf("%s has %d bound pods, so %d cannot end", ending.Set, len(pods), ending.Count)
	}
	for _, pod := range pods[:cmp.Or(ending.Count, len(pods))] {
		if err := p.endPod(ctx, pod.Namespace, pod.Name, ending.As); err != nil {
			return err
		}
	}
	return nil
}

func (p *player) endPod(ctx context.Context, namespace, name, as string) error {
	if as == asEvicted {
		return p.client.CoreV1().Pods(namespace).EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	return p.patch(ctx, &Patch{
		Target:      Target{Kind: "Pod", Namespace: namespace, Name: name},
		Subresource: "status",
		Body:        fmt.Appendf(nil, `{"status": {"phase": %q}}`, as),
	})
}

func (p *player) forEach(ctx context.Context, target Target, do func(handle) error) error {
	targets := []Target{target}
	if target.Set != "" {
		if err := p.catchUp(ctx); err != nil {
			return err
		}
		targets = nil
		for _, pod := range p.snapshot().podsOf(target.Set, func(*v1.Pod) bool { return true }) {
			targets = append(targets, Target{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name})
		}
		if len(targets) == 0 {
			return fmt.Errorf("%s has no pods", target.Set)
		}
	}
	for _, t := range targets {
		h, err := p.find(ctx, t)
		if err != nil {
			return err
		}
		if err := do(h); err != nil {
			return err
		}
	}
	return nil
}

// find waits for a kind that is not served, since a real server takes a moment over a CustomResourceDefinition.
func (p *player) find(ctx context.Context, t Target) (handle, error) {
	namespace := cmp.Or(t.Namespace, metav1.NamespaceDefault)
	if t.Kind == "Pod" {
		return handle{p.dynamic.Resource(v1.SchemeGroupVersion.WithResource("pods")).Namespace(namespace), t.Name, true}, nil
	}
	h := handle{name: t.Name}
	err := poll(ctx, settleTime, func() error {
		_, lists, err := p.client.Discovery().ServerGroupsAndResources()
		if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
			return err
		}
		for _, list := range lists {
			i := slices.IndexFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Kind == t.Kind && !strings.Contains(r.Name, "/") })
			if i < 0 || t.APIVersion != "" && t.APIVersion != list.GroupVersion {
				continue
			}
			if !list.APIResources[i].Namespaced {
				namespace = ""
			}
			gvr := schema.FromAPIVersionAndKind(list.GroupVersion, t.Kind).GroupVersion().WithResource(list.APIResources[i].Name)
			h.ResourceInterface = p.dynamic.Resource(gvr).Namespace(namespace)
			return nil
		}
		return fmt.Errorf("the cluster does not serve %s", strings.TrimSpace(t.APIVersion+" "+t.Kind))
	})
	return h, err
}
