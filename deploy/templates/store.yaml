# The leader keeps the last good configuration here. The chart names no data, so an upgrade leaves it alone.
apiVersion: v1
kind: ConfigMap
{{ include "allot.metadata" (list . "allot-store-config") }}
---
# The operators' orders that stand.
apiVersion: v1
kind: ConfigMap
{{ include "allot.metadata" (list . "allot-store-orders") }}
---
# How long like jobs have run.
apiVersion: v1
kind: ConfigMap
{{ include "allot.metadata" (list . "allot-store-runs") }}
{{- /* Usage cannot be worked out again, so it stays when the release is uninstalled. */}}
{{- range include "allot.usageRecords" . | splitList " " }}
---
apiVersion: v1
kind: ConfigMap
{{ include "allot.metadata" (list $ .) }}
  annotations: {helm.sh/resource-policy: keep}
{{- end }}
