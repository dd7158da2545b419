{{- $own := .Values.monitoring }}
{{- $labels := merge (include "allot.labels" . | fromYaml) $own.labels }}
{{- if $own.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: allot
  namespace: {{ quote .Release.Namespace }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: allot}
  endpoints:
    - port: api
      {{- if not .Values.scheduler.insecure }}
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig: {{- toYaml $own.tlsConfig | nindent 8 }}
      {{- end }}
{{- end }}
{{- if $own.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: allot
  namespace: {{ quote .Release.Namespace }}
  labels: {{- toYaml $labels | nindent 4 }}
spec: {{- .Files.Get "monitoring/alerts.yaml" | required "the chart lacks monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if $own.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-dashboard
  namespace: {{ quote .Release.Namespace }}
  labels: {{- merge (dict) $labels (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
data:
  allot.json: {{ .Files.Get "monitoring/dashboard.json" | required "the chart lacks monitoring/dashboard.json" | toJson }}
{{- end }}
