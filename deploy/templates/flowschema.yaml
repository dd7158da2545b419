{{- /* Without these, an account outside kube-system shares workload-low with every tenant, its Lease included. */}}
{{- if .Values.flowSchema }}
{{- $subject := printf "{kind: ServiceAccount, serviceAccount: {name: allot, namespace: %q}}" .Release.Namespace -}}
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
{{ include "allot.clusterMetadata" (list . "allot-lease") }}
spec:
  priorityLevelConfiguration: {name: leader-election}
  matchingPrecedence: 200
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects: [{{ $subject }}]
      resourceRules:
        - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update], namespaces: [{{ quote .Release.Namespace }}]}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
{{ include "allot.clusterMetadata" (list . "allot") }}
spec:
  priorityLevelConfiguration: {name: workload-high}
  matchingPrecedence: 800
  distinguisherMethod: {type: ByNamespace}
  rules:
    - subjects: [{{ $subject }}]
      resourceRules:
        - {apiGroups: ["*"], resources: ["*"], verbs: ["*"], namespaces: ["*"], clusterScope: true}
{{- end }}
