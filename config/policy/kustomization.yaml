apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# The kinds outlive Laminate/cluster, so their guard must too.
commonAnnotations:
  laminate.dev/keep: "true"
resources:
- policy.yaml
