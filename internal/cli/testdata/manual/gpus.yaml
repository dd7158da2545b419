about: A node publishes eight GPUs that can be shared.
controllers: true
steps:
  - nodes: {name: gpu, cpu: 64, memory: 512Gi, gpus: {count: 8, memory: 80Gi, shared: true}}
  - expect: {demand: 0}
