# The admin's MachineOSConfig, with an inline Containerfile from before Laminate.
# That text runs first, and comes back byte for byte when the last snippet leaves.
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineOSConfig
metadata:
  name: worker
spec:
  machineConfigPool:
    name: worker
  imageBuilder:
    imageBuilderType: Job
  renderedImagePushSecret:
    name: os-image-push
  renderedImagePushSpec: registry.example.com/os/worker:latest
  containerFile:
  - containerfileArch: NoArch
    content: |
      FROM configs AS final
      # Site policy.
      RUN echo 'Authorised use only.' > /etc/issue.d/site.issue
