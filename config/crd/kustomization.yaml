apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- bases/laminate.dev_containerfilesnippets.yaml
- bases/laminate.dev_containerfilestacks.yaml
- bases/laminate.dev_laminates.yaml
