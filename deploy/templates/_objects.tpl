{{/* Objects have fixed names, since a cluster has one allot. */}}

{{- define "allot.labels" -}}
app.kubernetes.io/name: allot
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* The metadata of an object in the release's namespace, and of one in none. Both take (list $ name). */}}
{{- define "allot.metadata" -}}
{{ include "allot.clusterMetadata" . }}
  namespace: {{ (first .).Release.Namespace | quote }}
{{- end }}

{{- define "allot.clusterMetadata" -}}
metadata:
  name: {{ last . }}
  labels: {{- include "allot.labels" (first .) | nindent 4 }}
{{- end }}

{{/* Takes the component: scheduler or webhook. */}}
{{- define "allot.selector" -}}
{app.kubernetes.io/name: allot, app.kubernetes.io/component: {{ . }}}
{{- end }}

{{/* The subject of a binding. Takes (list $ account). */}}
{{- define "allot.subject" -}}
{kind: ServiceAccount, name: {{ last . }}, namespace: {{ (first .).Release.Namespace | quote }}}
{{- end }}

{{/*
A component's account, disruption budget and Deployment, up to the fields of its container that the other lacks.
Takes (list $ name component values).
*/}}
{{- define "allot.component" -}}
{{- $name := index . 1 }}{{ $selector := include "allot.selector" (index . 2) }}{{ $own := index . 3 }}
{{- with first . -}}
apiVersion: v1
kind: ServiceAccount
{{ include "allot.metadata" (list . $name) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "allot.metadata" (list . $name) }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{ $selector }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "allot.metadata" (list . $name) }}
spec:
  replicas: {{ $own.replicas }}
  selector:
    matchLabels: {{ $selector }}
  {{- if $own.hostNetwork }}
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  {{- end }}
  template:
    metadata:
      labels: {{- merge (fromYaml $selector) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      schedulerName: default-scheduler
      serviceAccountName: {{ $name }}
      priorityClassName: {{ .Values.priorityClassName | default "allot" | quote }}
      enableServiceLinks: false
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{ $selector }}
        {{- end }}
      {{- with pick .Values "imagePullSecrets" "nodeSelector" "tolerations" }}
      {{- range $field, $value := . }}{{ if $value }}
      {{ $field }}: {{- toYaml $value | nindent 8 }}
      {{- end }}{{ end }}
      {{- end }}
      containers:
        - name: allot
          {{- with .Values.image.digest }}
          image: {{ printf "%s@%s" (first $).Values.image.repository . | quote }}
          {{- else }}
          {{- $tag := .Values.image.tag | default .Chart.AppVersion }}
          image: {{ printf "%s:%v" .Values.image.repository (kindIs "string" $tag | ternary $tag (int64 $tag)) | quote }}
          {{- end }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          resources: {{- toYaml $own.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
{{- end }}
{{- end }}

{{/* The arguments that both verbs take. */}}
{{- define "allot.args" -}}
- --namespace={{ .Release.Namespace }}
{{- range .Values.schedulerNames }}
- --scheduler-name={{ . }}
{{- end }}
- --log-level={{ .Values.logLevel }}
- --log-format={{ .Values.logFormat }}
{{- end }}

{{/* Binds an account to the ClusterRole and the Role of its own name. Takes (list $ account). */}}
{{- define "allot.bindings" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "allot.clusterMetadata" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ last . }}}
subjects: [{{ include "allot.subject" . }}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "allot.metadata" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ last . }}}
subjects: [{{ include "allot.subject" . }}]
{{- end }}

{{/* The ConfigMaps that have usage, with spaces between: the open day, and a ring of closed days and months. */}}
{{- define "allot.usageRecords" -}}
allot-store-usage{{ range until 23 }} allot-store-usage-{{ . }}{{ end }}
{{- end }}
