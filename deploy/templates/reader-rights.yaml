# What allot why, get and describe need to reach the leader. It is bound to nobody: see docs/cli.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "allot.metadata" (list . "allot-reader") }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [allot], verbs: [get]}
  - {apiGroups: [""], resources: [pods], verbs: [get]}
  {{- /* A way into a pod of the host's network would be one into its node. */}}
  {{- if not (and .Values.admission.enabled .Values.admission.hostNetwork) }}
  - {apiGroups: [""], resources: [pods/portforward], verbs: [create]}
  - {apiGroups: [""], resources: [pods/proxy], verbs: [get, create]}
  {{- end }}
