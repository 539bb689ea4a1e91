# The merge controller's HTTPS side: both webhooks, and the metrics, which share their certificate.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- service.yaml
- webhooks.yaml
- rbac.yaml
patches:
- target: {kind: Deployment, name: laminate-merge-controller}
  patch: |-
    - {op: add, path: /spec/template/spec/containers/0/command/-, value: --enable-webhooks}
    - {op: add, path: /spec/template/spec/containers/0/command/-, value: "--metrics-bind-address=:8443"}
- patch: |-
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: laminate-merge-controller, namespace: laminate-system}
    spec:
      template:
        spec:
          containers:
          - name: merge-controller
            ports:
            - {name: webhook, containerPort: 9443, protocol: TCP}
            - {name: metrics, containerPort: 8443, protocol: TCP}
            # Answer until the Service has dropped this pod, or a re-apply could slip by.
            lifecycle:
              preStop:
                sleep: {seconds: 3}
