apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: isodop
  labels:
    app.kubernetes.io/name: isodop
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: isodop
