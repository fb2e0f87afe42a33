name: sharebench
description: Measure how several Spark applications should share a cluster
runtime: python
stackConfigDir: stacks
# Settings for every stack. What is left out is picked to suit the target: see docs/settings.md.
config:
  sharebench:cluster:
    value:
      slots_per_core: 2
      # nodes: 6
      # cores_per_node: 4
      # heap_per_node: 24g
  # sharebench:dataset:
  #   value:
  #     scale_factor: 10
