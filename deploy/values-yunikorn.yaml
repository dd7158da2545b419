# For switching from YuniKorn. Install into YuniKorn's namespace, and leave `queues` empty, so that its ConfigMaps are read.
# docs/yunikorn.md has the steps.

# Routed pods get the name yunikorn, so that going back strands none.
schedulerNames: [yunikorn, allot]

scheduler:
  groupPodsBy: namespace
  # Every namespace is routed, so allot places the DaemonSets of your add-ons too. Name their namespaces, such as
  # [calico-system, gpu-operator, monitoring], or on a full node they take only borrowed room. To list them:
  #   kubectl get daemonsets --all-namespaces
  daemonSetNamespaces: []

admission:
  yunikornSettings: true
  # Every namespace is offered, and the settings choose among them.
  routeNamespaces:
    - {key: kubernetes.io/metadata.name, operator: Exists}
  # Both as in YuniKorn: with every namespace offered, the strict values would reach the cluster's add-ons too.
  failurePolicy: Ignore
  forbidNodeName: false
