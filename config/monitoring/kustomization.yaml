# Applied only where the Prometheus operator's kinds exist.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- servicemonitor.yaml
- alerts.yaml
