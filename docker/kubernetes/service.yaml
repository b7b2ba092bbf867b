apiVersion: v1
kind: Service
metadata:
  name: isodop
  labels:
    app.kubernetes.io/name: isodop
spec:
  selector:
    app.kubernetes.io/name: isodop
  ports:
    - {name: http, port: 8000, targetPort: http}
