apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- containerfilesnippet.yaml
- containerfilestack.yaml
- laminate.yaml
