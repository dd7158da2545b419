{{- /* Webhooks are called in the order of these names. YuniKorn's must come first: it refuses a pod that has a stamp. */}}
{{- define "allot.webhookMetadata" -}}
{{ include "allot.clusterMetadata" (list . "zz-allot-webhook") }}
  {{- if .Values.admission.certManager }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/allot-webhook
  {{- end }}
{{- end }}

{{- /* The start of a webhook. Takes (list $ path failurePolicy). */}}
{{- define "allot.webhook" -}}
- name: {{ index . 1 }}.allot.dev
  clientConfig:
    service: {name: allot-webhook, namespace: {{ quote (first .).Release.Namespace }}, port: {{ (first .).Values.admission.port }}, path: /{{ index . 1 }}}
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 10
  failurePolicy: {{ last . }}
{{- end }}

{{- /* What both mutating webhooks have, ending in a condition that spares every request which they would leave alone. */}}
{{- define "allot.mutating" -}}
reinvocationPolicy: IfNeeded
rules:
  - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  {{- include "allot.workloadRules" . | nindent 2 }}
matchConditions:
  - name: submitted
    expression: |-
      !{{ include "allot.cel.byScheduler" . }} && !{{ include "allot.cel.byKubelet" . }} &&
      (request.kind.kind == 'Pod' || !{{ include "allot.cel.byController" . }}) &&
      (request.operation == 'CREATE' || !{{ include "allot.cel.sameTemplate" . | indent 6 | trim }})
{{- end }}

{{- if .Values.admission.enabled }}
{{- $own := .Values.admission }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
{{ include "allot.webhookMetadata" . }}
webhooks:
  {{- /* These come first, so that the next see the scheduler that they name. */}}
  {{- include "allot.webhook" (list . "manage" $own.failurePolicy) | nindent 2 }}
    namespaceSelector:
      matchExpressions:
        - {{ include "allot.notSystem" . }}
    objectSelector:
      matchLabels: {allot.dev/managed: "true"}
    rules:
      {{- include "allot.managedRules" "CREATE" | nindent 6 }}
  {{- if $own.manageWorkloads }}
  {{- include "allot.webhook" (list . "manage-all" $own.failurePolicy) | nindent 2 }}
    namespaceSelector:
      matchExpressions:
        - {{ include "allot.notSystem" . }}
        {{- toYaml $own.routeNamespaces | nindent 8 }}
    objectSelector:
      matchExpressions:
        - {key: allot.dev/managed, operator: DoesNotExist}
    rules:
      {{- include "allot.managedRules" "CREATE" | nindent 6 }}
  {{- end }}
  {{- include "allot.webhook" (list . "route" $own.failurePolicy) | nindent 2 }}
    namespaceSelector:
      matchExpressions:
        - {{ include "allot.notSystem" . }}
        {{- toYaml $own.routeNamespaces | nindent 8 }}
    {{- include "allot.mutating" . | nindent 4 }}
      - name: no-third-scheduler
        expression: |-
          {{- include "allot.cel.ours" . | nindent 10 }} ||
          {{- include "allot.cel.routable" . | nindent 10 }}
  {{- /* For what names allot itself, in any namespace, and is not yet stamped. */}}
  {{- include "allot.webhook" (list . "stamp" $own.failurePolicy) | nindent 2 }}
    namespaceSelector:
      matchExpressions:
        - {{ include "allot.notSystem" . }}
    {{- include "allot.mutating" . | nindent 4 }}
      - name: guarded
        expression: |- {{- include "allot.cel.guarded" . | nindent 10 }}
      - name: not-stamped
        expression: |-
          !{{ include "allot.cel.byController" . }} &&
          !({{ include "allot.cel.byTrusted" . | indent 10 | trim }} &&
          {{- include "allot.cel.claims" . | nindent 10 }}) &&
          {{ include "allot.cel.userInfo" "object" }} !=
          {{ include "allot.cel.stamp" . }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
{{ include "allot.webhookMetadata" . }}
webhooks:
  {{- /* It fails open, or allot could not be installed. The scheduler refuses a bad configuration too. */}}
  {{- include "allot.webhook" (list . "check" "Ignore") | nindent 2 }}
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: {{ quote .Release.Namespace }}}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}
    matchConditions:
      - name: configuration
        expression: object.metadata.name in ['yunikorn-defaults', 'yunikorn-configs', 'allot']
  {{- if $own.yunikornSettings }}
  {{- /* Only a request that names another user comes here, so a dead webhook blocks no other. */}}
  {{- include "allot.webhook" (list . "vouch" "Fail") | nindent 2 }}
    namespaceSelector:
      matchExpressions:
        - {{ include "allot.notSystem" . }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
      {{- include "allot.workloadRules" . | nindent 6 }}
    matchConditions:
      - name: guarded
        expression: |- {{- include "allot.cel.guarded" . | nindent 10 }}
      - name: not-trusted
        expression: |-
          !{{ include "allot.cel.byTrusted" . | indent 10 | trim }}
      - name: names-another
        expression: |-
          !({{ include "allot.cel.honest" . | indent 10 | trim }})
  {{- end }}
{{- end }}
