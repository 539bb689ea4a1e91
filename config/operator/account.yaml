apiVersion: v1
kind: ServiceAccount
metadata:
  name: laminate-operator
  namespace: laminate-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: laminate-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: laminate-operator}
subjects:
- {kind: ServiceAccount, name: laminate-operator, namespace: laminate-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: laminate-operator
  namespace: laminate-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: laminate-operator}
subjects:
- {kind: ServiceAccount, name: laminate-operator, namespace: laminate-system}
