# Each app has an executor on every node, with an equal share of its memory and the use of all its cores.
config:
  sharebench:apps: 2
  sharebench:workloads: [bursty-alternating]
  sharebench:mechanism:
    layout: colocated
