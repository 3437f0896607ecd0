apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - fieldgate.yaml
images:
  # Set newName to the image that you built.
  - name: fieldgate
    newName: fieldgate
