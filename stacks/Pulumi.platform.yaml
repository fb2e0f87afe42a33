# What outlives runs on Kubernetes: the image, MinIO, the metastore, InfluxDB, Telegraf and the data.
# docs/kubernetes.md lists its settings.
config:
  sharebench:minio:
    volume: 50g
