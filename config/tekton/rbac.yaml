apiVersion: v1
kind: Namespace
metadata:
  name: laminate-pipelines
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: laminate-pipeline
  namespace: laminate-pipelines
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: laminate-pipeline
rules:
- apiGroups: [laminate.dev]
  resources: [containerfilestacks]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: laminate-pipeline
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: laminate-pipeline}
subjects:
- {kind: ServiceAccount, name: laminate-pipeline, namespace: laminate-pipelines}
---
# A stack's revisions are in Laminate's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: laminate-pipeline
  namespace: laminate-system
rules:
- apiGroups: [apps]
  resources: [controllerrevisions]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: laminate-pipeline
  namespace: laminate-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: laminate-pipeline}
subjects:
- {kind: ServiceAccount, name: laminate-pipeline, namespace: laminate-pipelines}
---
# On OpenShift, this constraint lets a build run as root with SETFCAP.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: laminate-pipeline-scc
  namespace: laminate-pipelines
rules:
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  resourceNames: [pipelines-scc]
  verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: laminate-pipeline-scc
  namespace: laminate-pipelines
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: laminate-pipeline-scc}
subjects:
- {kind: ServiceAccount, name: laminate-pipeline, namespace: laminate-pipelines}
