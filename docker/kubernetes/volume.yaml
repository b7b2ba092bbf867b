# Every replica mounts it, so any of them can compute with what another was sent.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: isodop-data
  labels:
    app.kubernetes.io/name: isodop
spec:
  # Add a storageClassName if the default class cannot do this. It must have flock and atomic renames across nodes.
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 100Gi
