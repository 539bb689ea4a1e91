apiVersion: v1
kind: ServiceAccount
metadata:
  name: laminate-merge-controller
  namespace: laminate-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: laminate-merge-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: laminate-merge-controller}
subjects:
- {kind: ServiceAccount, name: laminate-merge-controller, namespace: laminate-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: laminate-merge-controller
  namespace: laminate-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: laminate-merge-controller}
subjects:
- {kind: ServiceAccount, name: laminate-merge-controller, namespace: laminate-system}
---
# For a build's Containerfile and log. The operator leaves it out where the namespace does not exist.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: laminate-merge-controller
  namespace: openshift-machine-config-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: laminate-merge-controller}
subjects:
- {kind: ServiceAccount, name: laminate-merge-controller, namespace: laminate-system}
