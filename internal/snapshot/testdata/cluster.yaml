# A cluster in which every value that a snapshot must not hold has the word hidden in it.
- {apiVersion: v1, kind: Namespace, metadata: {name: allot}}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: team
    annotations: {yunikorn.apache.org/namespace.quota: '{"cpu":"8"}', contact: hidden}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: allot, namespace: allot}
  data:
    ldap.password: hidden
    queues.yaml: |
      partitions: [{queues: [{name: a, submitacl: '*'}]}]
- {apiVersion: v1, kind: ConfigMap, metadata: {name: other, namespace: allot}, data: {queues.yaml: hidden}}
- {apiVersion: v1, kind: Secret, metadata: {name: hidden, namespace: team}}
- apiVersion: v1
  kind: ResourceQuota
  metadata: {name: quota, namespace: team, annotations: {contact: hidden}}
  spec: {scopes: [NotBestEffort]}
  status: {hard: {cpu: "8"}, used: {cpu: "1"}}
- apiVersion: v1
  kind: Node
  metadata: {name: node, labels: {zone: a}, annotations: {token: hidden}}
  spec: {providerID: hidden}
  status:
    allocatable: {cpu: "4", pods: "110"}
    addresses: [{type: Hostname, address: hidden}]
    images: [{names: [hidden]}]
- apiVersion: v1
  kind: Pod
  metadata:
    name: running
    namespace: team
    labels: {queue: root.a}
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: hidden
      allot.dev/grant: v=1,uid=running,app=job,queue=root.a,user=ann
      yunikorn.apache.org/task-group-name: w
      yunikorn.apache.org/task-groups: '[{"name":"w","minMember":1,"minResource":{"cpu":"1"},"Annotations":{"key":"hidden"}}]'
  spec:
    schedulerName: allot
    nodeName: node
    serviceAccountName: hidden
    imagePullSecrets: [{name: hidden}]
    initContainers: [{name: first, image: hidden, command: [hidden]}]
    ephemeralContainers: [{name: debug, image: hidden, args: [hidden]}]
    containers:
      - name: main
        image: hidden
        command: [hidden]
        args: [hidden]
        workingDir: /hidden
        env: [{name: KEY, value: hidden}]
        envFrom: [{secretRef: {name: hidden}}]
        livenessProbe: {exec: {command: [hidden]}}
        lifecycle: {preStop: {exec: {command: [hidden]}}}
        volumeMounts: [{name: data, mountPath: /hidden}]
        resources: {requests: {cpu: "1"}}
    volumes:
      - {name: data, persistentVolumeClaim: {claimName: data}}
      - {name: hidden-a, secret: {secretName: hidden}}
      - {name: hidden-b, csi: {driver: d, volumeAttributes: {key: hidden}}}
      - {name: disk, rbd: {monitors: [m], image: i, keyring: hidden, secretRef: {name: hidden}}}
      - {name: scratch, ephemeral: {volumeClaimTemplate: {metadata: {annotations: {key: hidden}}, spec: {}}}}
  status:
    phase: Running
    message: hidden
    conditions: [{type: Ready, status: "True", message: hidden}]
    containerStatuses: [{name: main, image: hidden, lastState: {terminated: {message: hidden}}}]
- apiVersion: v1
  kind: Pod
  metadata:
    name: broken
    namespace: team
    annotations: {yunikorn.apache.org/task-groups: '[{"annotations":{"key":"hidden"'}
  spec: {schedulerName: allot, containers: [{name: main}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: waiting, namespace: team, labels: {queue: root.a, scheduling.x-k8s.io/pod-group: pair}}
  spec: {schedulerName: allot, containers: [{name: main, resources: {requests: {cpu: "2"}}}]}
- {apiVersion: v1, kind: Pod, metadata: {name: hidden, namespace: team}, status: {phase: Succeeded}}
- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: team}, spec: {volumeName: data}}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: data}
  spec:
    mountOptions: [password=hidden]
    csi: {driver: d, volumeHandle: h, volumeAttributes: {key: hidden}, nodeStageSecretRef: {name: hidden}}
- {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: d, parameters: {key: hidden}}
- apiVersion: storage.k8s.io/v1
  kind: VolumeAttachment
  metadata: {name: data}
  spec: {attacher: d, nodeName: node, source: {inlineVolumeSpec: {mountOptions: [hidden]}}}
  status: {attachmentMetadata: {key: hidden}}
- apiVersion: resource.k8s.io/v1
  kind: DeviceClass
  metadata: {name: gpu}
  spec: {config: [{opaque: {driver: d, parameters: {key: hidden}}}]}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {name: gpu, namespace: team}
  spec: {devices: {config: [{opaque: {driver: d, parameters: {key: hidden}}}]}}
  status:
    allocation: {devices: {config: [{source: FromClaim, opaque: {driver: d, parameters: {key: hidden}}}]}}
    devices: [{driver: d, pool: p, device: x, data: {key: hidden}}]
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: podgroups.scheduling.x-k8s.io}
  spec:
    group: scheduling.x-k8s.io
    scope: Namespaced
    names: {kind: PodGroup, plural: podgroups}
    versions: [{name: v1alpha1, storage: true}]
- {apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {name: pair, namespace: team}, spec: {minMember: 1, extra: hidden}}
