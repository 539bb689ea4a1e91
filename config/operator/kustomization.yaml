# `make channel` generates role.yaml and images.yaml from the packages in channels/.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
- pairs:
    app.kubernetes.io/name: laminate
resources:
- account.yaml
- role.yaml
- deployment.yaml
patches:
- path: images.yaml
