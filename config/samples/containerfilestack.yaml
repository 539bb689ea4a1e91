apiVersion: laminate.dev/v1alpha1
kind: ContainerfileStack
metadata:
  name: worker
spec:
  approval: Manual
