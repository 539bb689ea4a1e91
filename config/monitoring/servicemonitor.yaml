apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: laminate
  namespace: laminate-system
  labels:
    # OpenShift's user workload monitoring refuses a token file, and raises an alert over it.
    openshift.io/user-monitoring: "false"
  annotations:
    laminate.dev/only-with-crd: servicemonitors.monitoring.coreos.com
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: laminate
      app.kubernetes.io/component: merge-controller
  endpoints:
  - port: metrics
    scheme: https
    # Prometheus's own token, so that Laminate holds no long-lived one.
    bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    tlsConfig:
      serverName: laminate-merge-controller.laminate-system.svc
      ca:
        secret: {name: laminate-serving-cert, key: ca.crt}
---
# OpenShift's Prometheus finds targets only in namespaces that let it.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: laminate-prometheus
  namespace: laminate-system
  annotations:
    laminate.dev/only-with-crd: servicemonitors.monitoring.coreos.com
rules:
- apiGroups: [""]
  resources: [endpoints, pods, services]
  verbs: [get, list, watch]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: laminate-prometheus
  namespace: laminate-system
  annotations:
    laminate.dev/only-with-crd: servicemonitors.monitoring.coreos.com
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: laminate-prometheus}
subjects:
- {kind: ServiceAccount, name: prometheus-k8s, namespace: openshift-monitoring}
