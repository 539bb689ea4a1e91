apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: dependent-operator.v0.1.0
  annotations:
    description: An example of an operator that changes the node image through Laminate.
    categories: Security
    capabilities: Basic Install
    alm-examples: |
      [{
        "apiVersion": "security.example.com/v1alpha1",
        "kind": "USBGuard",
        "metadata": {"name": "worker"},
        "spec": {"role": "worker", "policy": "block"}
      }]
spec:
  displayName: USBGuard (a Laminate example)
  description: Installs USBGuard in the node image. Creating, changing or deleting a USBGuard reboots the nodes of its role.
  version: 0.1.0
  minKubeVersion: 1.30.0
  provider:
    name: The Laminate project
  installModes:
  - {type: OwnNamespace, supported: false}
  - {type: SingleNamespace, supported: false}
  - {type: MultiNamespace, supported: false}
  - {type: AllNamespaces, supported: true}
  customresourcedefinitions:
    owned:
    - name: usbguards.security.example.com
      version: v1alpha1
      kind: USBGuard
      displayName: USBGuard
      description: Runs the USBGuard daemon on the nodes of one role.
  install:
    strategy: deployment
    spec:
      clusterPermissions:
      - serviceAccountName: dependent-operator
        rules:
        # A bundle cannot bind laminate-snippet-author without knowing its own namespace, so it asks
        # for the rights itself. OpenShift lets only those who may delete an object change its owners.
        - apiGroups: [laminate.dev]
          resources: [containerfilesnippets]
          verbs: [get, list, watch, create, patch, delete]
        # Laminate's admission policy asks for this verb. It gives no access to the pools.
        - apiGroups: [machineconfiguration.openshift.io]
          resources: [machineconfigpools]
          verbs: [layer]
        - apiGroups: [security.example.com]
          resources: [usbguards]
          verbs: [get, list, watch]
        # OpenShift asks for the second of whoever sets a controller reference.
        - apiGroups: [security.example.com]
          resources: [usbguards/status, usbguards/finalizers]
          verbs: [update]
      deployments:
      - name: dependent-operator
        spec:
          replicas: 1
          # It has no leader election, so two must not run at once.
          strategy: {type: Recreate}
          selector:
            matchLabels: {app.kubernetes.io/name: dependent-operator}
          template:
            metadata:
              labels: {app.kubernetes.io/name: dependent-operator}
            spec:
              serviceAccountName: dependent-operator
              securityContext:
                runAsNonRoot: true
                seccompProfile: {type: RuntimeDefault}
              containers:
              - name: operator
                image: example.com/dependent-operator:v0.1.0
                resources:
                  requests: {cpu: 10m, memory: 32Mi}
                securityContext:
                  allowPrivilegeEscalation: false
                  readOnlyRootFilesystem: true
                  capabilities: {drop: [ALL]}
