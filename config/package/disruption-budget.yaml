apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: laminate-merge-controller
  namespace: laminate-system
spec:
  # The operator lifts this on a cluster of one node, where a replica has nowhere to go.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: laminate
      app.kubernetes.io/component: merge-controller
