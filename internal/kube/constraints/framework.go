package constraints

import (
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"
	"k8s.io/dynamic-resource-allocation/deviceclass/extendedresourcecache"
	"k8s.io/dynamic-resource-allocation/resourceslice/tracker"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/dynamicresources"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodevolumelimits"
	"k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
	"k8s.io/kubernetes/pkg/scheduler/util/assumecache"

	"github.com/allot-scheduler/allot/internal/kube/watch"
)

var (
	nodePlugins = []string{names.NodeUnschedulable, names.TaintToleration, names.NodeAffinity, names.NodeDeclaredFeatures}
	peerPlugins = []string{names.NodePorts, names.VolumeRestrictions, names.NodeVolumeLimits, names.VolumeBinding, names.VolumeZone}
	// A framework cannot be built without these. They are never run.
	requiredPlugins = []string{names.PrioritySort, names.DefaultBinder}
)

func (c *Constraints) buildFrameworks(client kubernetes.Interface, watcher *watch.Watcher, served watch.Served, recorder events.EventRecorderLogger) error {
	metrics.Register()
	defaults, err := latest.Default()
	if err != nil {
		return err
	}
	limitDeviceSearch(&defaults.Profiles[0])
	factory := watcher.Factory
	options := []runtime.Option{
		runtime.WithClientSet(client), runtime.WithInformerFactory(factory), runtime.WithEventRecorder(recorder),
		runtime.WithSnapshotSharedLister(&c.snapshot), runtime.WithParallelism(1),
		runtime.WithSharedCSIManager(nodevolumelimits.NewCSIManager(factory.Storage().V1().CSINodes().Lister())),
	}
	c.stop = func() {}
	registry := plugins.NewInTreeRegistry()
	peers := peerPlugins
	if served.Devices {
		manager, err := c.followDevices(client, watcher, served)
		if err != nil {
			return err
		}
		options = append(options, runtime.WithSharedDRAManager(manager))
		peers = append(slices.Clone(peers), names.DynamicResources)
	}
	build := func(enabled []string) (framework.Framework, error) {
		profile := defaults.Profiles[0].DeepCopy()
		profile.SchedulerName = "allot"
		profile.Plugins.MultiPoint.Enabled = slices.DeleteFunc(profile.Plugins.MultiPoint.Enabled, func(p config.Plugin) bool {
			return !slices.Contains(enabled, p.Name) && !slices.Contains(requiredPlugins, p.Name)
		})
		return runtime.NewFramework(c.ctx, registry, profile, options...)
	}
	var nodesErr, peersErr error
	c.nodes, nodesErr = build(nodePlugins)
	c.peers, peersErr = build(peers)

	core := factory.Core().V1()
	storage := factory.Storage().V1()
	c.volumeClaims = core.PersistentVolumeClaims().Lister()
	c.volumes = core.PersistentVolumes().Lister()
	for _, informer := range []cache.SharedIndexInformer{
		core.PersistentVolumeClaims().Informer(), core.PersistentVolumes().Informer(), storage.StorageClasses().Informer(),
		storage.CSINodes().Informer(), storage.CSIDrivers().Informer(), storage.CSIStorageCapacities().Informer(),
		storage.VolumeAttachments().Informer(),
	} {
		watcher.Follow(informer)
	}
	return errors.Join(nodesErr, peersErr)
}

func features() feature.Features {
	return feature.NewSchedulerFeaturesFromGates(utilfeature.DefaultFeatureGate)
}

func limitDeviceSearch(profile *config.KubeSchedulerProfile) {
	for _, plugin := range profile.PluginConfig {
		if args, ok := plugin.Args.(*config.DynamicResourcesArgs); ok {
			args.FilterTimeout = &metav1.Duration{Duration: deviceSearch}
		}
	}
}

// followDevices takes changes from the plugin's own caches, not from the
// informers below them, so that a woken pod sees what woke it.
func (c *Constraints) followDevices(client kubernetes.Interface, watcher *watch.Watcher, served watch.Served) (fwk.SharedDRAManager, error) {
	api := watcher.Factory.Resource().V1()
	claims := assumecache.NewAssumeCache(klog.FromContext(c.ctx), api.ResourceClaims().Informer(), "ResourceClaim", "", nil)
	options := tracker.Options{
		EnableDeviceTaintRules: served.DeviceTaintRules, EnableConsumableCapacity: features().EnableDRAConsumableCapacity,
		SliceInformer: api.ResourceSlices(), KubeClient: client,
	}
	if served.DeviceTaintRules {
		options.TaintInformer = api.DeviceTaintRules()
	}
	deviceSlices, err := tracker.StartTracker(c.ctx, options)
	if err != nil {
		return nil, err
	}
	c.stop = deviceSlices.Stop
	manager := dynamicresources.NewDRAManager(c.ctx, claims, deviceSlices, watcher.Factory)
	c.deviceClaims = manager.ResourceClaims()
	classes := manager.DeviceClassResolver().(*extendedresourcecache.ExtendedResourceCache)

	watcher.Follow(deviceSlices)
	watcher.Follow(source(func(handler cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
		return claims.AddEventHandler(handler), nil
	}))
	watcher.Follow(source(func(handler cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
		classes.AddEventHandler(handler)
		return api.DeviceClasses().Informer().AddEventHandler(classes)
	}))
	return lendingManager{manager, lendingTracker{c.deviceClaims, c}}, nil
}

type source func(cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error)

func (s source) AddEventHandler(handler cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
	return s(handler)
}
