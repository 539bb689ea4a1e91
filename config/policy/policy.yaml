# OLM gives the admin and edit roles write access to a bundle's CRDs. A snippet is root on the nodes,
# a stack picks the snippets, and a Laminate can patch the merge controller, so RBAC alone is not enough.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: laminate-authors
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [laminate.dev]
      apiVersions: [v1alpha1]
      operations: [CREATE, UPDATE, DELETE]
      scope: Cluster
      resources:
      - containerfilesnippets
      - containerfilesnippets/status
      - containerfilestacks
      - containerfilestacks/status
      - laminates
      - laminates/status
  variables:
  - name: pools
    expression: authorizer.group('machineconfiguration.openshift.io').resource('machineconfigpools')
  validations:
  - expression: variables.pools.check('layer').allowed() || variables.pools.check('update').allowed()
    reason: Forbidden
    message: >-
      this changes what runs as root on the nodes, so it needs the verb "update" or "layer" on
      machineconfigpools; for snippets, ask an admin to bind the ClusterRole laminate-snippet-author
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: laminate-authors
spec:
  policyName: laminate-authors
  validationActions: [Deny]
