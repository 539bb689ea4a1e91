# An example to edit, and then start with kubectl create -f.
apiVersion: tekton.dev/v1
kind: PipelineRun
metadata:
  generateName: laminate-image-
  namespace: laminate-pipelines
spec:
  pipelineRef: {name: laminate-image}
  taskRunTemplate: {serviceAccountName: laminate-pipeline}
  params:
  - {name: STACK, value: edge}
  - {name: BASE_IMAGE, value: "registry.example.com/os/base:latest"}
  - {name: IMAGE, value: "registry.example.com/os/edge:latest"}
  - {name: LAMINATE_IMAGE, value: "example.com/laminate:VERSION"}
  workspaces:
  - name: registry-auth
    secret: {secretName: registry-auth}
