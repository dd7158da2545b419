about: The lecture's window is open, and a pod of another queue wants its nodes.
steps:
  - nodes: {name: plain, count: 8, cpu: 8, labels: {rack: r7}}
  - nodes: {name: gpu, count: 2, cpu: 8, gpu: 8, labels: {accelerator: h100}}
  - pods: {name: train, queue: root.research, gpu: 8, spec: {nodeSelector: {accelerator: h100}}}
  - expect: {reason: {train: {SetAside: 1}}}
