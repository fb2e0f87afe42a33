# Each app takes whole nodes while it has tasks waiting, and gives them back when they are idle.
config:
  sharebench:apps: 2
  sharebench:workloads: [bursty-alternating]
  sharebench:mechanism:
    layout: elastic
    idle_timeout: 15s
