apiVersion: v1
kind: Service
metadata:
  name: laminate-merge-controller
  namespace: laminate-system
  labels:
    app.kubernetes.io/name: laminate
    app.kubernetes.io/component: merge-controller
spec:
  selector:
    app.kubernetes.io/name: laminate
    app.kubernetes.io/component: merge-controller
  ports:
  - {name: webhook, port: 443, targetPort: webhook, protocol: TCP}
  - {name: metrics, port: 8443, targetPort: metrics, protocol: TCP}
