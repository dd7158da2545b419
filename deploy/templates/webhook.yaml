{{- if .Values.admission.enabled }}
{{- $own := .Values.admission }}
{{- if and $own.hostNetwork (eq (int $own.port) 10250) }}
{{- fail "with admission.hostNetwork, admission.port 10250 is the kubelet's: choose another" }}
{{- end -}}
{{ include "allot.component" (list . "allot-webhook" "webhook" $own) }}
          args:
            - webhook
            {{- include "allot.args" . | nindent 12 }}
            - --listen=:{{ $own.port }}
            {{- range $own.defaultSchedulerNames }}
            - --default-scheduler-name={{ . }}
            {{- end }}
            {{- range $own.trustedUsers }}
            - {{ print "--trusted-user=" . | quote }}
            {{- end }}
            {{- range $own.trustedGroups }}
            - {{ print "--trusted-group=" . | quote }}
            {{- end }}
            - --yunikorn-settings={{ $own.yunikornSettings }}
            - --issue-certificate={{ not $own.certManager }}
            {{- range $own.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: https, containerPort: {{ $own.port }}}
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
      {{- if $own.hostNetwork }}
      hostNetwork: true
      {{- end }}
---
apiVersion: v1
kind: Service
{{ include "allot.metadata" (list . "allot-webhook") }}
spec:
  selector: {{ include "allot.selector" "webhook" }}
  ports:
    - {name: https, port: {{ $own.port }}, targetPort: https}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "allot.clusterMetadata" (list . "allot-webhook") }}
{{- if or $own.yunikornSettings (not $own.certManager) }}
rules:
{{- end }}
  {{- if $own.yunikornSettings }}
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
  {{- end }}
  {{- if not $own.certManager }}
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations], verbs: [list, watch]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations], resourceNames: [zz-allot-webhook], verbs: [update]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "allot.metadata" (list . "allot-webhook") }}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [yunikorn-defaults, yunikorn-configs, allot], verbs: [list, watch]}
  {{- if $own.certManager }}
  - {apiGroups: [""], resources: [secrets], resourceNames: [allot-webhook], verbs: [list, watch]}
  {{- else }}
  # The library that rotates the certificate cannot narrow its watch to one Secret.
  - {apiGroups: [""], resources: [secrets], verbs: [list, watch]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [allot-webhook], verbs: [update]}
  {{- end }}
---
{{ include "allot.bindings" (list . "allot-webhook") }}
---
{{- if not $own.certManager }}
# The webhook fills it, so that the chart renders the same every time.
apiVersion: v1
kind: Secret
{{ include "allot.metadata" (list . "allot-webhook") }}
{{- else }}
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "allot.metadata" (list . "allot-self-signed") }}
spec:
  selfSigned: {}
---
# An authority that lasts, so that renewing the webhook's certificate changes nothing that the API server trusts.
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "allot.metadata" (list . "allot-webhook-ca") }}
spec:
  isCA: true
  commonName: allot-webhook-ca
  duration: 262800h
  secretName: allot-webhook-ca
  issuerRef: {name: allot-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "allot.metadata" (list . "allot-webhook-ca") }}
spec:
  ca: {secretName: allot-webhook-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "allot.metadata" (list . "allot-webhook") }}
spec:
  dnsNames: [allot-webhook.{{ .Release.Namespace }}.svc]
  secretName: allot-webhook
  issuerRef: {name: allot-webhook-ca}
{{- end }}
{{- end }}
