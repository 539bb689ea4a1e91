# OpenShift fills in ca-bundle.crt. Elsewhere the admin may, so it is kept.
apiVersion: v1
kind: ConfigMap
metadata:
  name: laminate-trusted-ca
  namespace: laminate-system
  labels:
    config.openshift.io/inject-trusted-cabundle: "true"
  annotations:
    laminate.dev/keep: "true"
