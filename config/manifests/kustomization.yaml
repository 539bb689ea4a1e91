# `make bundle` turns these into bundle/.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- csv.yaml
- ../crd
- ../operator
- ../samples
