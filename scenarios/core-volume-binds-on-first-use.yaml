about: >
  A claim that waits for its first pod gets a volume on the chosen node, and the pod is bound only
  once the claim is. Meanwhile other pods run.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - nodes: {name: far, count: 2, cpu: 16}
  - nodes: {name: near, cpu: 2}
  - apply: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}
  - pods: {name: job, queue: root.a, cpu: 1, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}
  - expect: {reason: {job: {ClaimNotReady: 1}}, hold: 1s}
  - apply:
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data, namespace: default}
      spec: {accessModes: [ReadWriteOnce], storageClassName: local, resources: {requests: {storage: 1Gi}}}
  - expect: {message: {job: "3 didn't find available persistent volumes"}, hold: 1s}
  - apply:
      apiVersion: v1
      kind: PersistentVolume
      metadata: {name: disk}
      spec:
        capacity: {storage: 1Gi}
        accessModes: [ReadWriteOnce]
        storageClassName: local
        local: {path: /data}
        nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: set, operator: In, values: [near]}]}]}}
      status: {phase: Available}
  - sleep: 2s
  - pods: {name: other, count: 2, queue: root.a, cpu: 1, spec: {nodeSelector: {set: near}}}
  - expect: {bound: {job: 0, other: 1}}
  - patch:
      {kind: PersistentVolumeClaim, namespace: default, name: data,
       body: {metadata: {annotations: {pv.kubernetes.io/bind-completed: "yes"}}, spec: {volumeName: disk}}}
  - expect: {placed: {job: {near: 1}}}
