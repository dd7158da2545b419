{{- if has "default-scheduler" .Values.schedulerNames }}
{{- fail "schedulerNames holds default-scheduler, which must place allot's own pods: route namespaces instead" }}
{{- end }}
{{- $own := .Values.scheduler }}
{{- if and $own.insecure $own.tlsSecret }}
{{- fail "scheduler.insecure serves no TLS, so scheduler.tlsSecret would have no effect: set one of them" }}
{{- end }}
{{- $scheme := ternary "HTTP" "HTTPS" $own.insecure }}
{{- $secrets := dict }}
{{- with $own.tlsSecret }}{{ $_ := set $secrets "tls" . }}{{ end }}
{{- with $own.ldapSecret }}{{ $_ := set $secrets "ldap" . }}{{ end -}}
{{ include "allot.component" (list . "allot" "scheduler" $own) }}
          args:
            - run
            {{- include "allot.args" . | nindent 12 }}
            - --listen=:{{ $own.port }}
            - --group-pods-by={{ $own.groupPodsBy }}
            {{- range $own.daemonSetNamespaces }}
            - --daemonset-namespace={{ . }}
            {{- end }}
            {{- if $own.insecure }}
            - --insecure
            {{- else if $own.tlsSecret }}
            - --tls-cert-file=/run/secrets/tls/tls.crt
            - --tls-private-key-file=/run/secrets/tls/tls.key
            {{- end }}
            {{- range $own.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: api, containerPort: {{ $own.port }}}
          livenessProbe:
            httpGet: {path: /healthz, port: api, scheme: {{ $scheme }}}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: api, scheme: {{ $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- with $secrets }}
          volumeMounts:
            {{- range $name, $_ := . }}
            - {name: {{ $name }}, mountPath: /run/secrets/{{ $name }}, readOnly: true}
            {{- end }}
      volumes:
        {{- range $name, $secret := . }}
        - {name: {{ $name }}, secret: {secretName: {{ quote $secret }}}}
        {{- end }}
          {{- end }}
---
apiVersion: v1
kind: Service
{{ include "allot.metadata" (list . "allot") }}
spec:
  selector: {{ include "allot.selector" "scheduler" }}
  ports:
    - {name: api, port: {{ $own.port }}, targetPort: api}
{{- with .Values.queues }}
---
apiVersion: v1
kind: ConfigMap
{{ include "allot.metadata" (list $ "allot") }}
data:
  queues.yaml: {{ toJson . }}
{{- end }}
{{- if not .Values.priorityClassName }}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
{{ include "allot.clusterMetadata" (list . "allot") }}
value: 1000000000
description: For allot's own pods, so that no workload displaces its scheduler.
{{- end }}
