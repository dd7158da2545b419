# A PyTorch job of four nodes that start together, for Kubeflow Trainer 2.
#
# With podGroupPolicy the Trainer makes a PodGroup for each job. The cluster needs the CustomResourceDefinition
# podgroups.scheduling.x-k8s.io of scheduler-plugins for that, installed before the Trainer, and nothing else of it.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainingRuntime
metadata:
  name: torch-gang
  namespace: default
  labels:
    trainer.kubeflow.org/framework: torch
spec:
  mlPolicy:
    torch: {}
  podGroupPolicy:
    coscheduling:
      scheduleTimeoutSeconds: 120
  template:
    spec:
      replicatedJobs:
        - name: node
          template:
            metadata:
              labels:
                trainer.kubeflow.org/trainjob-ancestor-step: trainer
            spec:
              template:
                metadata:
                  labels:
                    yunikorn.apache.org/queue: root.default
                  annotations:
                    allot.dev/prefer-topology: kubernetes.io/hostname,topology.kubernetes.io/zone
                    allot.dev/max-runtime: 10m   # lets the job use room that is reserved for later
                spec:
                  schedulerName: allot
                  containers:
                    - name: node
                      image: pytorch/pytorch:2.7.1-cuda12.8-cudnn9-runtime
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: all-reduce
  namespace: default
spec:
  runtimeRef:
    kind: TrainingRuntime
    name: torch-gang
  trainer:
    numNodes: 4
    resourcesPerNode:
      requests: {cpu: "1", memory: 2Gi}
    command:
      - torchrun
      - --no-python
      - python
      - -c
      - |
        import torch, torch.distributed as dist
        dist.init_process_group("gloo")
        members = torch.ones(1)
        dist.all_reduce(members)
        print(int(members), "members have started")
