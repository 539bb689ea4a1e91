apiVersion: v1
kind: Namespace
metadata:
  name: laminate-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
    openshift.io/cluster-monitoring: "true"
  annotations:
    # Overrides a cluster-wide default node selector, which would keep the pods off the control plane.
    openshift.io/node-selector: ""
