# A Ray job whose head, first two workers and submitter get their room together. The third worker starts when it can.
#
# KubeRay must run with batchScheduler.name=yunikorn. It then writes the task groups and the scheduler name "yunikorn",
# which allot must answer to.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: squares
  namespace: default
  labels:
    ray.io/gang-scheduling-enabled: "true"
    yunikorn.apache.org/queue: root.default
spec:
  entrypoint: >-
    python -c "import ray; square = ray.remote(lambda n: n * n); print(ray.get([square.remote(n) for n in range(100)]))"
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: 2.52.0
    headGroupSpec:
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: head
              image: rayproject/ray:2.52.0
              resources:
                requests: {cpu: "1", memory: 4Gi}
                limits: {cpu: "1", memory: 4Gi}
    workerGroupSpecs:
      - groupName: workers
        minReplicas: 2   # the group's minimum in the gang
        replicas: 3
        maxReplicas: 3
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker
                image: rayproject/ray:2.52.0
                resources:
                  requests: {cpu: "1", memory: 2Gi}
                  limits: {cpu: "1", memory: 2Gi}
