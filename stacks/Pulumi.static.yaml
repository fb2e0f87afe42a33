# Each app keeps an equal number of whole nodes, busy or idle.
config:
  sharebench:apps: 2
  sharebench:workloads: [bursty-alternating]
  sharebench:mechanism:
    layout: partitioned
