about: >
  Each member needs a volume of its own, and none is bound before all have theirs.
queues: |
  partitions:
    - name: default
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: a
steps:
  - nodes: {name: node, cpu: 8}
  - apply: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}
  - apply:
      apiVersion: v1
      kind: PersistentVolume
      metadata: {name: small}
      spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], storageClassName: local, hostPath: {path: /small}}
      status: {phase: Available}
  - apply:
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: first, namespace: default}
      spec: {accessModes: [ReadWriteOnce], storageClassName: local, resources: {requests: {storage: 1Gi}}}
  - pods:
      {name: first, app: gang, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "2"},
       spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: first}}]}}
  - apply:
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: second, namespace: default}
      spec: {accessModes: [ReadWriteOnce], storageClassName: local, resources: {requests: {storage: 1Gi}}}
  - pods:
      {name: second, app: gang, queue: root.a, cpu: 1, annotations: {allot.dev/gang-size: "2"},
       spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: second}}]}}
  - expect: {unschedulable: {first+second: 2}, message: {second: persistent volumes}, hold: 1s}
  - apply:
      apiVersion: v1
      kind: PersistentVolume
      metadata: {name: large}
      spec: {capacity: {storage: 2Gi}, accessModes: [ReadWriteOnce], storageClassName: local, hostPath: {path: /large}}
      status: {phase: Available}
  - sleep: 2s
  - patch:
      {kind: PersistentVolumeClaim, name: first,
       body: {metadata: {annotations: {pv.kubernetes.io/bind-completed: "yes"}}, spec: {volumeName: small}}}
  - expect: {bound: {first+second: 0}, hold: 3s}
  - patch:
      {kind: PersistentVolumeClaim, name: second,
       body: {metadata: {annotations: {pv.kubernetes.io/bind-completed: "yes"}}, spec: {volumeName: large}}}
  - expect: {bound: {first+second: 2}, hold: 1s}
