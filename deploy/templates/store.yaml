# The leader keeps the last good configuration here. The chart names no data, so an upgrade leaves it alone.
apiVersion: v1
kind: ConfigMap
{{ include "allot.metadata" (list . "allot-store-config") }}
