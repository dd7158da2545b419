{{- /* The API server enforces these itself, so they hold while the webhook is down. */ -}}
{{- /* A mesh may inject anything into a demand pod. That is harmless, since allot-grant lets nobody bind a pod of such a name. */ -}}
{{- $demandName := "^allot-demand-[0-9a-f]{16}-[0-9]+$" -}}
{{ include "allot.policy" (list . "allot-scheduler") }}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
  matchConditions:
    - name: by-scheduler
      expression: {{ include "allot.cel.byScheduler" . | quote }}
  validations:
    - reason: Forbidden
      message: allot creates only demand pods, which are never bound, and have no account, claim or host namespace
      expression: >-
        request.operation != 'CREATE' ||
        object.metadata.?labels[?'allot.dev/demand'].hasValue() && !has(object.spec.nodeName) &&
        object.metadata.name.matches('{{ $demandName }}') &&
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
{{ include "allot.policy" (list . "allot-suspension") }}
  matchConstraints:
    resourceRules:
      {{- include "allot.managedRules" "UPDATE" | nindent 6 }}
  matchConditions:
    - name: by-scheduler
      expression: {{ include "allot.cel.byScheduler" . | quote }}
  variables:
    # A PyTorchJob has its suspension in spec.runPolicy.
    {{- range $name, $object := dict "spec" "object" "oldSpec" "oldObject" }}
    - name: {{ $name }}
      expression: dyn({{ $object }}).spec.transformMap(k, v, !(k in ['suspend', 'runPolicy']), v)
    - name: {{ $name }}RunPolicy
      expression: dyn({{ $object }}).spec.?runPolicy.orValue({}).transformMap(k, v, k != 'suspend', v)
    {{- end }}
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
{{- /* A new pod may carry a copy: a grant names its pod's UID, which nobody knows before the pod exists. */}}
{{ include "allot.policy" (list . "allot-grant") }}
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
        {{- include "allot.cel.byScheduler" . | nindent 8 }} ||
        !object.metadata.?annotations[?'allot.dev/grant'].hasValue() ||
        authorizer.group('').resource('pods').subresource('binding').check('create').allowed()
    - reason: Forbidden
      message: a demand pod is never bound
      expression: request.operation == 'UPDATE' || !object.metadata.name.matches('{{ $demandName }}')
{{- if .Values.admission.enabled }}
---
{{ include "allot.policy" (list . "allot-identity") }}
  matchConstraints:
    resourceRules:
      # A write to the status can change labels and annotations too.
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods, pods/status]}
      {{- include "allot.workloadRules" . | nindent 6 }}
    # Whoever can run a pod in these can act as a trusted account anyway, and no stamp is renewed there.
    namespaceSelector:
      matchExpressions:
        - {{ include "allot.notSystem" . }}
  matchConditions:
    - name: guarded
      expression: |- {{- include "allot.cel.guarded" . | nindent 8 }}
  validations:
    - reason: Forbidden
      message: the user of a pod cannot be changed
      expression: |-
        request.kind.kind != 'Pod' || request.operation != 'UPDATE' ||
        {{- include "allot.cel.sameIdentity" . | nindent 8 }}
    {{- /* YuniKorn's settings change at run time, so with them this is the webhook vouch.allot.dev, which fails closed. */}}
    {{- if not .Values.admission.yunikornSettings }}
    - reason: Forbidden
      messageExpression: >-
        request.userInfo.username + ' may not submit as another user: remove the annotation yunikorn.apache.org/user.info' +
        ' and the label yunikorn.apache.org/username, and allot fills in the submitter'
      expression: |-
        {{- include "allot.cel.byTrusted" . | nindent 8 }} ||
        {{- include "allot.cel.honest" . | nindent 8 }}
    {{- end }}
---
{{- /* Such a workload is given a queue and room before it has a pod whose user could be checked. */}}
{{ include "allot.policy" (list . "allot-managed-identity") }}
  matchConstraints:
    resourceRules:
      {{- include "allot.managedRules" "CREATE, UPDATE" | nindent 6 }}
    namespaceSelector:
      matchExpressions:
        - {{ include "allot.notSystem" . }}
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
        {{- include "allot.cel.byTrusted" . | nindent 8 }} ||
        variables.userInfo == {{ include "allot.cel.stamp" . }} ||
        request.operation == 'UPDATE' && dyn(oldObject).metadata.?labels[?'allot.dev/managed'].orValue('') == 'true' &&
        variables.userInfo == dyn(oldObject).metadata.?annotations[?'yunikorn.apache.org/user.info'].orValue('')
---
{{ include "allot.policy" (list . "allot-pods") }}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
  variables:
    {{- range $name, $object := dict "daemon" "object" "wasDaemon" "oldObject" }}
    - name: {{ $name }}
      expression: {{ $object }} != null && {{ $object }}.metadata.?ownerReferences.orValue([]).exists(o, o.kind == 'DaemonSet')
    {{- end }}
  validations:
    - reason: Forbidden
      message: only Kubernetes' controllers may give a pod a DaemonSet as its owner
      expression: |-
        !variables.daemon || variables.wasDaemon || !(object.spec.schedulerName in {{ toJson .Values.schedulerNames }}) ||
        {{- include "allot.cel.byTrusted" . | nindent 8 }}
    - reason: Forbidden
      message: the label allot.dev/demand and the container name allot-demand are the scheduler's own
      expression: |-
        (request.operation == 'CREATE' ?
        !object.metadata.?labels[?'allot.dev/demand'].hasValue() && !object.spec.containers.exists(c, c.name == 'allot-demand') :
        object.metadata.?labels[?'allot.dev/demand'] == oldObject.metadata.?labels[?'allot.dev/demand']) ||
        {{- include "allot.cel.byScheduler" . | nindent 8 }}
    {{- if not .Values.priorityClassName }}
    - reason: Forbidden
      message: the PriorityClass allot is for allot's own pods
      expression: request.operation != 'CREATE' || object.spec.?priorityClassName.orValue('') != 'allot' || request.namespace == '{{ .Release.Namespace }}'
    {{- end }}
{{- if .Values.admission.forbidNodeName }}
{{- /* The second is for a pod that would slip by under a third scheduler's name. A controller is not exempt: it copies a tenant's template. */}}
{{- range $name := list "allot-node-name" "allot-node-name-routed" }}
---
{{ include "allot.policy" (list $ $name) }}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
    {{- if eq $name "allot-node-name-routed" }}
    namespaceSelector:
      matchExpressions:
        - {{ include "allot.notSystem" $ }}
        {{- toYaml $.Values.admission.routeNamespaces | nindent 8 }}
    {{- else }}
  matchConditions:
    - name: ours
      expression: object.spec.schedulerName in {{ toJson $.Values.schedulerNames }}
    {{- end }}
  validations:
    - reason: Forbidden
      message: spec.nodeName would pass every quota; choose the node with a nodeSelector on kubernetes.io/hostname
      expression: |-
        !has(object.spec.nodeName) || {{ include "allot.cel.byKubelet" $ }} ||
        authorizer.group('').resource('pods').subresource('binding').check('create').allowed()
{{- end }}
{{- end }}
{{- end }}
