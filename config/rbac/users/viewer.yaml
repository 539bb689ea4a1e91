apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: laminate-viewer
rules:
- apiGroups: [laminate.dev]
  resources: [containerfilesnippets, containerfilestacks, laminates]
  verbs: [get, list, watch]
- apiGroups: [machineconfiguration.openshift.io]
  resources: [machineconfigpools, machineosbuilds, machineosconfigs]
  verbs: [get, list, watch]
---
# For `laminate history` and `diff`. Cluster-wide, it would show every DaemonSet's and StatefulSet's pods.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: laminate-viewer
  namespace: laminate-system
rules:
- apiGroups: [apps]
  resources: [controllerrevisions]
  verbs: [get, list, watch]
