about: Research has borrowed all of an idle cluster. The page then submits a Job of analytics.
controllers: true
steps:
  - nodes: {name: node, count: 10, cpu: 10, memory: 40Gi}
  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: analytics}}
  - pods: {name: sweep, namespace: research, count: 20, cpu: 5, memory: 10Gi, user: bo, recreate: true}
  - expect: {bound: {sweep: 20}}
