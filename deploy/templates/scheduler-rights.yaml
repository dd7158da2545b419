apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "allot.clusterMetadata" (list . "allot") }}
rules:
  # Pods. The policy allot-scheduler narrows create and patch.
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch, delete]}
  {{- if .Values.scheduler.demandPods }}
  - {apiGroups: [""], resources: [pods], verbs: [create]}
  {{- end }}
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
  {{- if not .Values.scheduler.insecure }}
  # Sign-in to allot's API.
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "allot.metadata" (list . "allot") }}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [yunikorn-defaults, yunikorn-configs, allot], verbs: [list, watch]}
  # The store. The chart makes its ConfigMaps, since a right to create cannot be limited to names.
  - {apiGroups: [""], resources: [configmaps], resourceNames: [allot-store-config, allot-store-orders, allot-store-runs], verbs: [get, update]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [{{ include "allot.usageRecords" . | replace " " ", " }}], verbs: [get, update]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [allot], verbs: [get, update]}
---
{{ include "allot.bindings" (list . "allot") }}
{{- if not .Values.scheduler.insecure }}
---
# Where the API server publishes the client certificates that it trusts, which may sign in to allot's API too.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "allot.clusterMetadata" (list . "allot-sign-in") }}
  namespace: kube-system
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [extension-apiserver-authentication], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "allot.clusterMetadata" (list . "allot-sign-in") }}
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: allot-sign-in}
subjects: [{{ include "allot.subject" (list . "allot") }}]
{{- end }}
