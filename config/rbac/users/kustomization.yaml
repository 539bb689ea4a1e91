apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# Others' bindings name these roles, and an author must still be able to remove its snippet.
commonAnnotations:
  laminate.dev/keep: "true"
resources:
- author.yaml
- viewer.yaml
