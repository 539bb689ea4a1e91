# Optional, and part of no package: kubectl apply -k config/tekton
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- rbac.yaml
- task.yaml
- pipeline.yaml
