apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/name: laminate
  name: laminate-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: laminate-operator
subjects:
- kind: ServiceAccount
  name: laminate-operator
