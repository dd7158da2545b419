about: Three users submit under the page's rules.
steps:
  - nodes: {name: node, cpu: 8}
  - pods: {name: nightly, queue: root.pipelines, cpu: 1, user: airflow}
  - sleep: 1s
  - pods: {name: query, cpu: 1, user: ann, groups: [analysts]}
  - sleep: 1s
  - pods: {name: trial, queue: root.pipelines, cpu: 1, user: bo}
  - expect: {bound: {nightly+query+trial: 3}}
