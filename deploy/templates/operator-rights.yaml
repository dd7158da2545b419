# Lets its subjects give any order for any queue. It is bound to nobody: see docs/controls.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "allot.clusterMetadata" (list . "allot-operator") }}
rules:
  - {apiGroups: [allot.dev], resources: [queues], verbs: [administer]}
