# Rendered from the chart and values-yunikorn.yaml by deploy/manifests/render. Put your own image in place of localhost/allot:dev.
---
# Source: allot/templates/scheduler.yaml
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: allot
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
value: 1000000000
description: For allot's own pods, so that no workload displaces its scheduler.

---
# Source: allot/templates/scheduler.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: allot
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: allot, app.kubernetes.io/component: scheduler}
---
# Source: allot/templates/webhook.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: allot-webhook
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: allot, app.kubernetes.io/component: webhook}
---
# Source: allot/templates/scheduler.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: allot
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
---
# Source: allot/templates/webhook.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: allot-webhook
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
---
# Source: allot/templates/webhook.yaml
# The webhook fills it, so that the chart renders the same every time.
apiVersion: v1
kind: Secret
metadata:
  name: allot-webhook
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"

---
# Source: allot/templates/store.yaml
# The leader keeps the last good configuration here. The chart names no data, so an upgrade leaves it alone.
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-config
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
---
# Source: allot/templates/store.yaml
# The operators' orders that stand.
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-orders
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
---
# Source: allot/templates/store.yaml
# How long like jobs have run.
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-runs
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-0
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-1
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-2
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-3
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-4
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-5
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-6
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-7
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-8
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-9
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-10
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-11
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-12
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-13
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-14
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-15
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-16
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-17
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-18
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-19
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-20
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-21
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}
---
# Source: allot/templates/store.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-store-usage-22
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
  annotations: {helm.sh/resource-policy: keep}

---
# Source: allot/templates/operator-rights.yaml
# Lets its subjects give any order for any queue. It is bound to nobody: see docs/controls.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: allot-operator
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
rules:
  - {apiGroups: [allot.dev], resources: [queues], verbs: [administer]}

---
# Source: allot/templates/scheduler-rights.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: allot
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
rules:
  # Pods. The policy allot-scheduler narrows create and patch.
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [create]}
  - {apiGroups: [""], resources: [pods/binding, pods/eviction], verbs: [create]}
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
  # What decisions read.
  - {apiGroups: [""], resources: [nodes, namespaces, resourcequotas], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses, podgroups], verbs: [list, watch]}
  - {apiGroups: [scheduling.x-k8s.io], resources: [podgroups], verbs: [list, watch]}
  # Workloads, for their age, their size and their end.
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments, statefulsets], verbs: [list, watch]}
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [list, watch]}
  - {apiGroups: [leaderworkerset.x-k8s.io], resources: [leaderworkersets], verbs: [list, watch]}
  - {apiGroups: [ray.io], resources: [rayjobs], verbs: [list, watch]}
  - {apiGroups: [kubeflow.org], resources: [pytorchjobs], verbs: [list, watch]}
  # Workloads that wait without pods. The policy allot-suspension narrows patch.
  - {apiGroups: [batch], resources: [jobs], verbs: [patch]}
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [patch]}
  - {apiGroups: [ray.io], resources: [rayjobs], verbs: [patch]}
  - {apiGroups: [kubeflow.org], resources: [pytorchjobs], verbs: [patch]}
  # Volumes.
  - {apiGroups: [""], resources: [persistentvolumes, persistentvolumeclaims], verbs: [list, watch, update]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses, csinodes, csidrivers, csistoragecapacities, volumeattachments], verbs: [list, watch]}
  # Devices. An extended resource gets a claim that its pod owns, which takes pods/finalizers where ownership is enforced.
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceslices, devicetaintrules], verbs: [list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims/status, resourceclaims/binding], verbs: [update, patch]}
  - {apiGroups: [""], resources: [pods/finalizers], verbs: [update]}
  # Sign-in to allot's API.
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
---
# Source: allot/templates/webhook.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: allot-webhook
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations], verbs: [list, watch]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations], resourceNames: [zz-allot-webhook], verbs: [update]}
---
# Source: allot/templates/scheduler-rights.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: allot
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: allot}
subjects: [{kind: ServiceAccount, name: allot, namespace: "yunikorn"}]
---
# Source: allot/templates/webhook.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: allot-webhook
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: allot-webhook}
subjects: [{kind: ServiceAccount, name: allot-webhook, namespace: "yunikorn"}]
---
# Source: allot/templates/reader-rights.yaml
# What allot why, get and describe need to reach the leader. It is bound to nobody: see docs/cli.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: allot-reader
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [allot], verbs: [get]}
  - {apiGroups: [""], resources: [pods], verbs: [get]}
  - {apiGroups: [""], resources: [pods/portforward], verbs: [create]}
  - {apiGroups: [""], resources: [pods/proxy], verbs: [get, create]}

---
# Source: allot/templates/scheduler-rights.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: allot
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [yunikorn-defaults, yunikorn-configs, allot], verbs: [list, watch]}
  # The store. The chart makes its ConfigMaps, since a right to create cannot be limited to names.
  - {apiGroups: [""], resources: [configmaps], resourceNames: [allot-store-config, allot-store-orders, allot-store-runs], verbs: [get, update]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [allot-store-usage, allot-store-usage-0, allot-store-usage-1, allot-store-usage-2, allot-store-usage-3, allot-store-usage-4, allot-store-usage-5, allot-store-usage-6, allot-store-usage-7, allot-store-usage-8, allot-store-usage-9, allot-store-usage-10, allot-store-usage-11, allot-store-usage-12, allot-store-usage-13, allot-store-usage-14, allot-store-usage-15, allot-store-usage-16, allot-store-usage-17, allot-store-usage-18, allot-store-usage-19, allot-store-usage-20, allot-store-usage-21, allot-store-usage-22], verbs: [get, update]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [allot], verbs: [get, update]}
---
# Source: allot/templates/scheduler-rights.yaml
# Where the API server publishes the client certificates that it trusts, which may sign in to allot's API too.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: allot-sign-in
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: kube-system
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [extension-apiserver-authentication], verbs: [get, list, watch]}
---
# Source: allot/templates/webhook.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: allot-webhook
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [yunikorn-defaults, yunikorn-configs, allot], verbs: [list, watch]}
  # The library that rotates the certificate cannot narrow its watch to one Secret.
  - {apiGroups: [""], resources: [secrets], verbs: [list, watch]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [allot-webhook], verbs: [update]}
---
# Source: allot/templates/scheduler-rights.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: allot
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: allot}
subjects: [{kind: ServiceAccount, name: allot, namespace: "yunikorn"}]
---
# Source: allot/templates/scheduler-rights.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: allot-sign-in
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: allot-sign-in}
subjects: [{kind: ServiceAccount, name: allot, namespace: "yunikorn"}]

---
# Source: allot/templates/webhook.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: allot-webhook
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: allot-webhook}
subjects: [{kind: ServiceAccount, name: allot-webhook, namespace: "yunikorn"}]
---
# Source: allot/templates/scheduler.yaml
apiVersion: v1
kind: Service
metadata:
  name: allot
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
spec:
  selector: {app.kubernetes.io/name: allot, app.kubernetes.io/component: scheduler}
  ports:
    - {name: api, port: 9080, targetPort: api}
---
# Source: allot/templates/webhook.yaml
apiVersion: v1
kind: Service
metadata:
  name: allot-webhook
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
spec:
  selector: {app.kubernetes.io/name: allot, app.kubernetes.io/component: webhook}
  ports:
    - {name: https, port: 10250, targetPort: https}
---
# Source: allot/templates/scheduler.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: allot
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: allot, app.kubernetes.io/component: scheduler}
  template:
    metadata:
      labels:
        app.kubernetes.io/component: scheduler
        app.kubernetes.io/name: allot
    spec:
      schedulerName: default-scheduler
      serviceAccountName: allot
      priorityClassName: "allot"
      enableServiceLinks: false
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {app.kubernetes.io/name: allot, app.kubernetes.io/component: scheduler}
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {app.kubernetes.io/name: allot, app.kubernetes.io/component: scheduler}
      nodeSelector:
        kubernetes.io/os: linux
      containers:
        - name: allot
          image: "localhost/allot:dev"
          imagePullPolicy: IfNotPresent
          resources:
            requests:
              cpu: 500m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          args:
            - run
            - --namespace=yunikorn
            - --scheduler-name=yunikorn
            - --scheduler-name=allot
            - --log-level=info
            - --log-format=json
            - --listen=:9080
            - --group-pods-by=namespace
          ports:
            - {name: api, containerPort: 9080}
          livenessProbe:
            httpGet: {path: /healthz, port: api, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: api, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 5
---
# Source: allot/templates/webhook.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: allot-webhook
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
  namespace: "yunikorn"
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: allot, app.kubernetes.io/component: webhook}
  template:
    metadata:
      labels:
        app.kubernetes.io/component: webhook
        app.kubernetes.io/name: allot
    spec:
      schedulerName: default-scheduler
      serviceAccountName: allot-webhook
      priorityClassName: "allot"
      enableServiceLinks: false
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {app.kubernetes.io/name: allot, app.kubernetes.io/component: webhook}
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {app.kubernetes.io/name: allot, app.kubernetes.io/component: webhook}
      nodeSelector:
        kubernetes.io/os: linux
      containers:
        - name: allot
          image: "localhost/allot:dev"
          imagePullPolicy: IfNotPresent
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          args:
            - webhook
            - --namespace=yunikorn
            - --scheduler-name=yunikorn
            - --scheduler-name=allot
            - --log-level=info
            - --log-format=json
            - --listen=:10250
            - --default-scheduler-name=default-scheduler
            - --yunikorn-settings=true
            - --issue-certificate=true
          ports:
            - {name: https, containerPort: 10250}
          # It answers only once it has its certificate and its caches.
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 5
          # Time for the Service to stop sending requests here.
          lifecycle:
            preStop: {sleep: {seconds: 5}}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
---
# Source: allot/templates/webhook-configurations.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: zz-allot-webhook
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
webhooks:
  - name: manage.allot.dev
    clientConfig:
      service: {name: allot-webhook, namespace: "yunikorn", port: 10250, path: /manage}
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 10
    failurePolicy: Ignore
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: ["kube-system","yunikorn"]}
    objectSelector:
      matchLabels: {allot.dev/managed: "true"}
    rules:
      - {apiGroups: [batch], apiVersions: [v1], operations: [CREATE], resources: [jobs]}
      - {apiGroups: [jobset.x-k8s.io], apiVersions: [v1alpha2], operations: [CREATE], resources: [jobsets]}
      - {apiGroups: [ray.io], apiVersions: [v1], operations: [CREATE], resources: [rayjobs]}
      - {apiGroups: [kubeflow.org], apiVersions: [v1], operations: [CREATE], resources: [pytorchjobs]}
  - name: route.allot.dev
    clientConfig:
      service: {name: allot-webhook, namespace: "yunikorn", port: 10250, path: /route}
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 10
    failurePolicy: Ignore
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: ["kube-system","yunikorn"]}
        - key: kubernetes.io/metadata.name
          operator: Exists
    reinvocationPolicy: IfNeeded
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments, replicasets, statefulsets, daemonsets]}
      - {apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [jobs, cronjobs]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [replicationcontrollers]}
    matchConditions:
      - name: submitted
        expression: |-
          !(request.userInfo.username == 'system:serviceaccount:yunikorn:allot') && !('system:nodes' in request.userInfo.?groups.orValue([])) &&
          (request.kind.kind == 'Pod' || !(request.userInfo.username == 'system:kube-controller-manager' || 'system:serviceaccounts:kube-system' in request.userInfo.?groups.orValue([]))) &&
          (request.operation == 'CREATE' || !((request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template) ==
          (request.kind.kind == 'Pod' ? dyn(oldObject) : request.kind.kind == 'CronJob' ? dyn(oldObject).spec.jobTemplate.spec.template : dyn(oldObject).spec.template)))
      - name: no-third-scheduler
        expression: |-
          ((request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).spec.schedulerName in ["yunikorn","allot"]) ||
          ((request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).spec.schedulerName in ["default-scheduler"])
  - name: stamp.allot.dev
    clientConfig:
      service: {name: allot-webhook, namespace: "yunikorn", port: 10250, path: /stamp}
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 10
    failurePolicy: Ignore
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: ["kube-system","yunikorn"]}
    reinvocationPolicy: IfNeeded
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments, replicasets, statefulsets, daemonsets]}
      - {apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [jobs, cronjobs]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [replicationcontrollers]}
    matchConditions:
      - name: submitted
        expression: |-
          !(request.userInfo.username == 'system:serviceaccount:yunikorn:allot') && !('system:nodes' in request.userInfo.?groups.orValue([])) &&
          (request.kind.kind == 'Pod' || !(request.userInfo.username == 'system:kube-controller-manager' || 'system:serviceaccounts:kube-system' in request.userInfo.?groups.orValue([]))) &&
          (request.operation == 'CREATE' || !((request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template) ==
          (request.kind.kind == 'Pod' ? dyn(oldObject) : request.kind.kind == 'CronJob' ? dyn(oldObject).spec.jobTemplate.spec.template : dyn(oldObject).spec.template)))
      - name: guarded
        expression: |-
          (((request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).spec.schedulerName in ["yunikorn","allot"]) ||
          request.kind.kind != 'Pod' && ((request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).spec.schedulerName in ["default-scheduler"]) &&
          ((request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).?metadata.?annotations[?'yunikorn.apache.org/user.info'].orValue('') != '' ||
          (request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).?metadata.?labels[?'yunikorn.apache.org/username'].orValue('') != ''))
      - name: not-stamped
        expression: |-
          !(request.userInfo.username == 'system:kube-controller-manager' || 'system:serviceaccounts:kube-system' in request.userInfo.?groups.orValue([])) &&
          !(((request.userInfo.username == 'system:kube-controller-manager' || 'system:serviceaccounts:kube-system' in request.userInfo.?groups.orValue([])) ||
          (request.userInfo.username == 'system:serviceaccount:yunikorn:allot')) &&
          ((request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).?metadata.?annotations[?'yunikorn.apache.org/user.info'].orValue('') != '' ||
          (request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).?metadata.?labels[?'yunikorn.apache.org/username'].orValue('') != '')) &&
          (request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).?metadata.?annotations[?'yunikorn.apache.org/user.info'].orValue('') !=
          '{"user":' + strings.quote(request.userInfo.username) + ',"groups":[' + request.userInfo.?groups.orValue([]).map(g, strings.quote(g)).join(',') + ']}'
---
# Source: allot/templates/webhook-configurations.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: zz-allot-webhook
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
webhooks:
  - name: check.allot.dev
    clientConfig:
      service: {name: allot-webhook, namespace: "yunikorn", port: 10250, path: /check}
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 10
    failurePolicy: Ignore
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: "yunikorn"}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}
    matchConditions:
      - name: configuration
        expression: object.metadata.name in ['yunikorn-defaults', 'yunikorn-configs', 'allot']
  - name: vouch.allot.dev
    clientConfig:
      service: {name: allot-webhook, namespace: "yunikorn", port: 10250, path: /vouch}
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 10
    failurePolicy: Fail
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: ["kube-system","yunikorn"]}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments, replicasets, statefulsets, daemonsets]}
      - {apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [jobs, cronjobs]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [replicationcontrollers]}
    matchConditions:
      - name: guarded
        expression: |-
          (((request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).spec.schedulerName in ["yunikorn","allot"]) ||
          request.kind.kind != 'Pod' && ((request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).spec.schedulerName in ["default-scheduler"]) &&
          ((request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).?metadata.?annotations[?'yunikorn.apache.org/user.info'].orValue('') != '' ||
          (request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).?metadata.?labels[?'yunikorn.apache.org/username'].orValue('') != ''))
      - name: not-trusted
        expression: |-
          !((request.userInfo.username == 'system:kube-controller-manager' || 'system:serviceaccounts:kube-system' in request.userInfo.?groups.orValue([])) ||
          (request.userInfo.username == 'system:serviceaccount:yunikorn:allot'))
      - name: names-another
        expression: |-
          !(((request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).?metadata.?annotations[?'yunikorn.apache.org/user.info'].orValue('') == '' ?
          (request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).?metadata.?labels[?'yunikorn.apache.org/username'].orValue('') in ['', request.userInfo.username] :
          (request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).?metadata.?annotations[?'yunikorn.apache.org/user.info'].orValue('') ==
          '{"user":' + strings.quote(request.userInfo.username) + ',"groups":[' + request.userInfo.?groups.orValue([]).map(g, strings.quote(g)).join(',') + ']}') ||
          request.operation == 'UPDATE' && (request.kind.kind in ['Pod', 'Job'] ?
          ((request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).?metadata.?annotations[?'yunikorn.apache.org/user.info'].orValue('') ==
          (request.kind.kind == 'Pod' ? dyn(oldObject) : request.kind.kind == 'CronJob' ? dyn(oldObject).spec.jobTemplate.spec.template : dyn(oldObject).spec.template).?metadata.?annotations[?'yunikorn.apache.org/user.info'].orValue('') &&
          (request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).?metadata.?labels[?'yunikorn.apache.org/username'].orValue('') ==
          (request.kind.kind == 'Pod' ? dyn(oldObject) : request.kind.kind == 'CronJob' ? dyn(oldObject).spec.jobTemplate.spec.template : dyn(oldObject).spec.template).?metadata.?labels[?'yunikorn.apache.org/username'].orValue('')) :
          ((request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template) ==
          (request.kind.kind == 'Pod' ? dyn(oldObject) : request.kind.kind == 'CronJob' ? dyn(oldObject).spec.jobTemplate.spec.template : dyn(oldObject).spec.template))))

---
# Source: allot/templates/flowschema.yaml
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: allot-lease
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
spec:
  priorityLevelConfiguration: {name: leader-election}
  matchingPrecedence: 200
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects: [{kind: ServiceAccount, serviceAccount: {name: allot, namespace: "yunikorn"}}]
      resourceRules:
        - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update], namespaces: ["yunikorn"]}
---
# Source: allot/templates/flowschema.yaml
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: allot
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
spec:
  priorityLevelConfiguration: {name: workload-high}
  matchingPrecedence: 800
  distinguisherMethod: {type: ByNamespace}
  rules:
    - subjects: [{kind: ServiceAccount, serviceAccount: {name: allot, namespace: "yunikorn"}}]
      resourceRules:
        - {apiGroups: ["*"], resources: ["*"], verbs: ["*"], namespaces: ["*"], clusterScope: true}

---
# Source: allot/templates/policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: allot-scheduler
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
  matchConditions:
    - name: by-scheduler
      expression: "(request.userInfo.username == 'system:serviceaccount:yunikorn:allot')"
  validations:
    - reason: Forbidden
      message: allot creates only demand pods, which are never bound, and have no account, claim or host namespace
      expression: >-
        request.operation != 'CREATE' ||
        object.metadata.?labels[?'allot.dev/demand'].hasValue() && !has(object.spec.nodeName) &&
        object.metadata.name.matches('^allot-demand-[0-9a-f]{16}-[0-9]+$') &&
        object.spec.?serviceAccountName.orValue('default') == 'default' &&
        !object.spec.?automountServiceAccountToken.orValue(true) && !has(object.spec.resourceClaims) &&
        !object.spec.?volumes.orValue([]).exists(v, has(v.ephemeral) || has(v.persistentVolumeClaim)) &&
        !has(object.spec.hostNetwork) && !has(object.spec.hostPID) && !has(object.spec.hostIPC) &&
        object.spec.containers.exists(c, c.name == 'allot-demand')
    - reason: Forbidden
      message: allot changes neither the spec nor the labels of a pod
      expression: request.operation != 'UPDATE' || object.spec == oldObject.spec && object.metadata.?labels == oldObject.metadata.?labels
    - reason: Forbidden
      message: of a pod's metadata allot changes only its own annotations, and the finalizer by which a Job tracks its pod
      expression: >-
        request.operation != 'UPDATE' || object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        object.metadata.?annotations.orValue({}).transformMap(k, v, !k.startsWith('allot.dev/'), v) ==
        oldObject.metadata.?annotations.orValue({}).transformMap(k, v, !k.startsWith('allot.dev/'), v) &&
        object.metadata.?finalizers.orValue([]).filter(f, f != 'batch.kubernetes.io/job-tracking') ==
        oldObject.metadata.?finalizers.orValue([]).filter(f, f != 'batch.kubernetes.io/job-tracking')
    - reason: Forbidden
      message: allot takes a Job's finalizer off a pod only as it marks the pod, and puts it on only as it removes the mark
      expression: >-
        request.operation != 'UPDATE' ||
        ('batch.kubernetes.io/job-tracking' in object.metadata.?finalizers.orValue([])) ==
        ('batch.kubernetes.io/job-tracking' in oldObject.metadata.?finalizers.orValue([])) ||
        ('batch.kubernetes.io/job-tracking' in object.metadata.?finalizers.orValue([]) ? oldObject : object)
        .metadata.?annotations[?'allot.dev/untracked'].orValue('') == object.metadata.uid
---
# Source: allot/templates/policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: allot-suspension
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [batch], apiVersions: [v1], operations: [UPDATE], resources: [jobs]}
      - {apiGroups: [jobset.x-k8s.io], apiVersions: [v1alpha2], operations: [UPDATE], resources: [jobsets]}
      - {apiGroups: [ray.io], apiVersions: [v1], operations: [UPDATE], resources: [rayjobs]}
      - {apiGroups: [kubeflow.org], apiVersions: [v1], operations: [UPDATE], resources: [pytorchjobs]}
  matchConditions:
    - name: by-scheduler
      expression: "(request.userInfo.username == 'system:serviceaccount:yunikorn:allot')"
  variables:
    # A PyTorchJob has its suspension in spec.runPolicy.
    - name: oldSpec
      expression: dyn(oldObject).spec.transformMap(k, v, !(k in ['suspend', 'runPolicy']), v)
    - name: oldSpecRunPolicy
      expression: dyn(oldObject).spec.?runPolicy.orValue({}).transformMap(k, v, k != 'suspend', v)
    - name: spec
      expression: dyn(object).spec.transformMap(k, v, !(k in ['suspend', 'runPolicy']), v)
    - name: specRunPolicy
      expression: dyn(object).spec.?runPolicy.orValue({}).transformMap(k, v, k != 'suspend', v)
  validations:
    - reason: Forbidden
      message: allot changes only workloads that have the label allot.dev/managed
      expression: dyn(oldObject).metadata.?labels[?'allot.dev/managed'].orValue('') == 'true'
    - reason: Forbidden
      message: of a workload's spec allot changes only the suspension
      expression: variables.spec == variables.oldSpec && variables.specRunPolicy == variables.oldSpecRunPolicy
    - reason: Forbidden
      message: of a workload's metadata allot changes only the annotation allot.dev/suspension
      expression: >-
        dyn(object).metadata.?labels == dyn(oldObject).metadata.?labels &&
        dyn(object).metadata.?ownerReferences == dyn(oldObject).metadata.?ownerReferences &&
        dyn(object).metadata.?finalizers == dyn(oldObject).metadata.?finalizers &&
        dyn(object).metadata.?annotations.orValue({}).transformMap(k, v, k != 'allot.dev/suspension', v) ==
        dyn(oldObject).metadata.?annotations.orValue({}).transformMap(k, v, k != 'allot.dev/suspension', v)
---
# Source: allot/templates/policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: allot-grant
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods, pods/status]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding, bindings]}
  validations:
    - reason: Forbidden
      message: the annotation allot.dev/grant is the scheduler's own, and cannot be added, changed or removed
      expression: |-
        request.operation == 'UPDATE' ?
        object.metadata.?annotations[?'allot.dev/grant'] == oldObject.metadata.?annotations[?'allot.dev/grant'] :
        (request.userInfo.username == 'system:serviceaccount:yunikorn:allot') ||
        !object.metadata.?annotations[?'allot.dev/grant'].hasValue() ||
        authorizer.group('').resource('pods').subresource('binding').check('create').allowed()
    - reason: Forbidden
      message: a demand pod is never bound
      expression: request.operation == 'UPDATE' || !object.metadata.name.matches('^allot-demand-[0-9a-f]{16}-[0-9]+$')
---
# Source: allot/templates/policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: allot-identity
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      # A write to the status can change labels and annotations too.
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods, pods/status]}
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments, replicasets, statefulsets, daemonsets]}
      - {apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [jobs, cronjobs]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [replicationcontrollers]}
    # Whoever can run a pod in these can act as a trusted account anyway, and no stamp is renewed there.
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: ["kube-system","yunikorn"]}
  matchConditions:
    - name: guarded
      expression: |-
        (((request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).spec.schedulerName in ["yunikorn","allot"]) ||
        request.kind.kind != 'Pod' && ((request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).spec.schedulerName in ["default-scheduler"]) &&
        ((request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).?metadata.?annotations[?'yunikorn.apache.org/user.info'].orValue('') != '' ||
        (request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).?metadata.?labels[?'yunikorn.apache.org/username'].orValue('') != ''))
  validations:
    - reason: Forbidden
      message: the user of a pod cannot be changed
      expression: |-
        request.kind.kind != 'Pod' || request.operation != 'UPDATE' ||
        ((request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).?metadata.?annotations[?'yunikorn.apache.org/user.info'].orValue('') ==
        (request.kind.kind == 'Pod' ? dyn(oldObject) : request.kind.kind == 'CronJob' ? dyn(oldObject).spec.jobTemplate.spec.template : dyn(oldObject).spec.template).?metadata.?annotations[?'yunikorn.apache.org/user.info'].orValue('') &&
        (request.kind.kind == 'Pod' ? dyn(object) : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template).?metadata.?labels[?'yunikorn.apache.org/username'].orValue('') ==
        (request.kind.kind == 'Pod' ? dyn(oldObject) : request.kind.kind == 'CronJob' ? dyn(oldObject).spec.jobTemplate.spec.template : dyn(oldObject).spec.template).?metadata.?labels[?'yunikorn.apache.org/username'].orValue(''))
---
# Source: allot/templates/policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: allot-managed-identity
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [jobs]}
      - {apiGroups: [jobset.x-k8s.io], apiVersions: [v1alpha2], operations: [CREATE, UPDATE], resources: [jobsets]}
      - {apiGroups: [ray.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [rayjobs]}
      - {apiGroups: [kubeflow.org], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pytorchjobs]}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: ["kube-system","yunikorn"]}
  matchConditions:
    - name: managed
      expression: request.kind.kind != 'Job' && dyn(object).metadata.?labels[?'allot.dev/managed'].orValue('') == 'true'
  variables:
    - name: userInfo
      expression: dyn(object).metadata.?annotations[?'yunikorn.apache.org/user.info'].orValue('')
  validations:
    - reason: Forbidden
      message: >-
        a workload with the label allot.dev/managed must name its submitter in the annotation yunikorn.apache.org/user.info:
        create it with the label, and allot's webhook fills that in
      expression: |-
        ((request.userInfo.username == 'system:kube-controller-manager' || 'system:serviceaccounts:kube-system' in request.userInfo.?groups.orValue([])) ||
        (request.userInfo.username == 'system:serviceaccount:yunikorn:allot')) ||
        variables.userInfo == '{"user":' + strings.quote(request.userInfo.username) + ',"groups":[' + request.userInfo.?groups.orValue([]).map(g, strings.quote(g)).join(',') + ']}' ||
        request.operation == 'UPDATE' && dyn(oldObject).metadata.?labels[?'allot.dev/managed'].orValue('') == 'true' &&
        variables.userInfo == dyn(oldObject).metadata.?annotations[?'yunikorn.apache.org/user.info'].orValue('')
---
# Source: allot/templates/policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: allot-pods
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
  variables:
    - name: daemon
      expression: object != null && object.metadata.?ownerReferences.orValue([]).exists(o, o.kind == 'DaemonSet')
    - name: wasDaemon
      expression: oldObject != null && oldObject.metadata.?ownerReferences.orValue([]).exists(o, o.kind == 'DaemonSet')
  validations:
    - reason: Forbidden
      message: only Kubernetes' controllers may give a pod a DaemonSet as its owner
      expression: |-
        !variables.daemon || variables.wasDaemon || !(object.spec.schedulerName in ["yunikorn","allot"]) ||
        ((request.userInfo.username == 'system:kube-controller-manager' || 'system:serviceaccounts:kube-system' in request.userInfo.?groups.orValue([])) ||
        (request.userInfo.username == 'system:serviceaccount:yunikorn:allot'))
    - reason: Forbidden
      message: the label allot.dev/demand and the container name allot-demand are the scheduler's own
      expression: |-
        (request.operation == 'CREATE' ?
        !object.metadata.?labels[?'allot.dev/demand'].hasValue() && !object.spec.containers.exists(c, c.name == 'allot-demand') :
        object.metadata.?labels[?'allot.dev/demand'] == oldObject.metadata.?labels[?'allot.dev/demand']) ||
        (request.userInfo.username == 'system:serviceaccount:yunikorn:allot')
    - reason: Forbidden
      message: the PriorityClass allot is for allot's own pods
      expression: request.operation != 'CREATE' || object.spec.?priorityClassName.orValue('') != 'allot' || request.namespace == 'yunikorn'

---
# Source: allot/templates/policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: allot-scheduler
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
spec:
  policyName: allot-scheduler
  validationActions: [Deny]
---
# Source: allot/templates/policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: allot-suspension
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
spec:
  policyName: allot-suspension
  validationActions: [Deny]
---
# Source: allot/templates/policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: allot-grant
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
spec:
  policyName: allot-grant
  validationActions: [Deny]
---
# Source: allot/templates/policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: allot-identity
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
spec:
  policyName: allot-identity
  validationActions: [Deny]
---
# Source: allot/templates/policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: allot-managed-identity
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
spec:
  policyName: allot-managed-identity
  validationActions: [Deny]
---
# Source: allot/templates/policies.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: allot-pods
  labels:
    app.kubernetes.io/name: allot
    app.kubernetes.io/version: "dev"
spec:
  policyName: allot-pods
  validationActions: [Deny]
