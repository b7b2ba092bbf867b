# kubectl create secret generic isodop-keys --from-literal=api-keys=KEY --from-literal=admin-keys=OTHER_KEY
# kubectl apply -k docker/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - volume.yaml
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
images:
  # Where you pushed the image. No public one exists.
  - name: isodop
    newName: registry.example.com/isodop
    newTag: cuda
