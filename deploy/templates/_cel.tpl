{{/*
The CEL that policies and webhooks share. These are macros because a webhook's conditions cannot have variables.
A "template" is a pod itself, or a workload's template for pods.
*/}}

{{/* These four take "object" or "oldObject". */}}
{{- define "allot.cel.template" -}}
(request.kind.kind == 'Pod' ? dyn({{ . }}) : request.kind.kind == 'CronJob' ? dyn({{ . }}).spec.jobTemplate.spec.template : dyn({{ . }}).spec.template)
{{- end }}
{{- define "allot.cel.schedulerName" }}{{ include "allot.cel.template" . }}.spec.schedulerName{{ end }}
{{- define "allot.cel.userInfo" }}{{ include "allot.cel.template" . }}.?metadata.?annotations[?'yunikorn.apache.org/user.info'].orValue(''){{ end }}
{{- define "allot.cel.userName" }}{{ include "allot.cel.template" . }}.?metadata.?labels[?'yunikorn.apache.org/username'].orValue(''){{ end }}

{{/* The annotation that names the requester, to the letter as the webhook writes it. */}}
{{- define "allot.cel.stamp" -}}
'{"user":' + strings.quote(request.userInfo.username) + ',"groups":[' + request.userInfo.?groups.orValue([]).map(g, strings.quote(g)).join(',') + ']}'
{{- end }}

{{- define "allot.cel.claims" -}}
({{ include "allot.cel.userInfo" "object" }} != '' ||
{{ include "allot.cel.userName" "object" }} != '')
{{- end }}

{{- define "allot.cel.sameIdentity" -}}
({{ include "allot.cel.userInfo" "object" }} ==
{{ include "allot.cel.userInfo" "oldObject" }} &&
{{ include "allot.cel.userName" "object" }} ==
{{ include "allot.cel.userName" "oldObject" }})
{{- end }}

{{- define "allot.cel.sameTemplate" -}}
({{ include "allot.cel.template" "object" }} ==
{{ include "allot.cel.template" "oldObject" }})
{{- end }}

{{- define "allot.cel.byController" -}}
(request.userInfo.username == 'system:kube-controller-manager' || 'system:serviceaccounts:kube-system' in request.userInfo.?groups.orValue([]))
{{- end }}

{{- define "allot.cel.byScheduler" -}}
(request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:allot')
{{- end }}

{{/* A kubelet reports its static pods, which no scheduler places. */}}
{{- define "allot.cel.byKubelet" -}}
('system:nodes' in request.userInfo.?groups.orValue([]))
{{- end }}

{{- define "allot.cel.byTrusted" -}}
({{ include "allot.cel.byController" . }} ||
{{ include "allot.cel.byScheduler" . }}
{{- with .Values.admission.trustedUsers }} ||
request.userInfo.username in {{ toJson . }}
{{- end }}
{{- with .Values.admission.trustedGroups }} ||
request.userInfo.?groups.orValue([]).exists(g, g in {{ toJson . }})
{{- end }})
{{- end }}

{{- define "allot.cel.ours" -}}
({{ include "allot.cel.schedulerName" "object" }} in {{ toJson .Values.schedulerNames }})
{{- end }}

{{- define "allot.cel.routable" -}}
({{ include "allot.cel.schedulerName" "object" }} in {{ toJson .Values.admission.defaultSchedulerNames }})
{{- end }}

{{/* allot reads this identity, or will once the workload's namespace is routed. */}}
{{- define "allot.cel.guarded" -}}
({{ include "allot.cel.ours" . }} ||
request.kind.kind != 'Pod' && {{ include "allot.cel.routable" . }} &&
{{ include "allot.cel.claims" . }})
{{- end }}

{{/*
The template names nobody but the requester, or the request leaves both the identity and what it runs as they were.
The scheduler reads the label only where there is no annotation.
*/}}
{{- define "allot.cel.honest" -}}
({{ include "allot.cel.userInfo" "object" }} == '' ?
{{ include "allot.cel.userName" "object" }} in ['', request.userInfo.username] :
{{ include "allot.cel.userInfo" "object" }} ==
{{ include "allot.cel.stamp" . }}) ||
request.operation == 'UPDATE' && (request.kind.kind in ['Pod', 'Job'] ?
{{ include "allot.cel.sameIdentity" . }} :
{{ include "allot.cel.sameTemplate" . }})
{{- end }}

{{/* The rules that match the workloads which Kubernetes' own controllers make pods of. */}}
{{- define "allot.workloadRules" -}}
- {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments, replicasets, statefulsets, daemonsets]}
- {apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [jobs, cronjobs]}
- {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [replicationcontrollers]}
{{- end }}

{{/* The rules that match the workloads which can wait without pods. Takes the operations. */}}
{{- define "allot.managedRules" -}}
- {apiGroups: [batch], apiVersions: [v1], operations: [{{ . }}], resources: [jobs]}
- {apiGroups: [jobset.x-k8s.io], apiVersions: [v1alpha2], operations: [{{ . }}], resources: [jobsets]}
- {apiGroups: [ray.io], apiVersions: [v1], operations: [{{ . }}], resources: [rayjobs]}
- {apiGroups: [kubeflow.org], apiVersions: [v1], operations: [{{ . }}], resources: [pytorchjobs]}
{{- end }}

{{/* A namespace requirement: not kube-system, and not allot's own. */}}
{{- define "allot.notSystem" -}}
{key: kubernetes.io/metadata.name, operator: NotIn, values: {{ list "kube-system" .Release.Namespace | uniq | toJson }}}
{{- end }}

{{/* A policy's binding, and the policy up to its own fields. Takes (list $ name). */}}
{{- define "allot.policy" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "allot.clusterMetadata" . }}
spec:
  policyName: {{ last . }}
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "allot.clusterMetadata" . }}
spec:
  failurePolicy: Fail
{{- end }}
