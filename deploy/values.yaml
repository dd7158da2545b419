# No image is published. Build and push your own: see docs/install.md.
image:
  repository: localhost/allot
  tag: "" # The chart's appVersion if empty.
  digest: "" # Wins over the tag.
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The text of queues.yaml: --set-file queues=queues.yaml. If it is empty the chart makes no ConfigMap, and allot reads
# whichever of yunikorn-defaults, yunikorn-configs and allot exist in its namespace.
queues: ""

# The values of spec.schedulerName that allot answers to. Routed pods get the first.
schedulerNames: [allot]

logLevel: info
logFormat: json

# These hold for the pods of both Deployments.
podLabels: {}
podAnnotations: {}
nodeSelector: {kubernetes.io/os: linux}
tolerations: []
# An existing PriorityClass. If empty, the chart makes one named allot.
priorityClassName: ""
# A null runAsUser and runAsGroup leave the choice to the platform, as OpenShift needs.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}

scheduler:
  # 0 stops scheduling. Running pods go on.
  replicas: 2
  port: 9080
  # What makes one application of pods that name none: controller, namespace or pod.
  groupPodsBy: controller
  # The namespaces whose DaemonSets, like those of kube-system, evict at will and enter every pool. Name only those in which
  # no tenant can create pods. DaemonSets that kube-scheduler places need no entry.
  daemonSetNamespaces: []
  # The right to create pods. Set `demandpods: false` in queues.yaml if you withhold it.
  demandPods: true
  # Serve the API with neither TLS nor sign-in.
  insecure: false
  # A kubernetes.io/tls Secret for the API. If empty, each replica signs its own certificate.
  tlsSecret: ""
  # A Secret with the settings of the LDAP resolver.
  ldapSecret: ""
  extraArgs: []
  resources:
    requests: {cpu: 500m, memory: 512Mi}

admission:
  enabled: true
  replicas: 2
  # A private GKE control plane reaches pods only on 443 and 10250.
  port: 10250
  # For a control plane that cannot reach pods. The port must then be free on the nodes, which 10250 is not.
  hostNetwork: false
  # The namespaces whose pods are routed to allot: label requirements, all of which must hold.
  # kube-system and allot's own namespace never are.
  routeNamespaces:
    - {key: allot.dev/route, operator: In, values: ["true"]}
  # Have every Job, JobSet, RayJob and PyTorchJob in those namespaces wait without pods, as if it had the label allot.dev/managed.
  manageWorkloads: false
  # The scheduler names that count as no choice. On GKE add gke.io/optimize-utilization-scheduler.
  defaultSchedulerNames: [default-scheduler]
  # Who may pass another's identity on, besides Kubernetes' controllers. Exact names.
  trustedUsers: []
  trustedGroups: []
  # While no replica answers: Fail refuses the pods that need routing or a stamp, Ignore admits them with neither.
  failurePolicy: Fail
  # Refuse pods that set spec.nodeName, which passes every quota.
  forbidNodeName: true
  # Honour YuniKorn's admissionController.* settings and namespace annotations.
  yunikornSettings: false
  # Leave the certificate to cert-manager, which must be installed. Otherwise the webhook issues and renews its own.
  certManager: false
  extraArgs: []
  resources:
    requests: {cpu: 50m, memory: 128Mi}

# Gives allot's Lease and binds the API server's priority for kube-scheduler's.
flowSchema: true

monitoring:
  # These two need the Prometheus Operator.
  serviceMonitor: false
  alerts: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  # Added to all three, for the selectors of Prometheus and Grafana.
  labels: {}
  # Of the ServiceMonitor. With scheduler.tlsSecret, give ca and serverName, and set this to false.
  tlsConfig: {insecureSkipVerify: true}
