apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: rendered-pool1-bfupsuxbtvcd
  uid: 2a87c0c2-3210-4ac3-98ba-070e7da29538
spec:
  baseOSExtensionsContainerImage: ""
  fips: false
  kernelArguments: null
  kernelType: ""
  osImageURL: registry.example.com/os/base:1
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: rendered-pool1-w76chacloozu
  uid: 9ae7ac7d-2f2b-4fa2-8f93-365e1e9a3497
spec:
  baseOSExtensionsContainerImage: ""
  fips: false
  kernelArguments: null
  kernelType: ""
  osImageURL: registry.example.com/os/base:1
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: rendered-pool2-kqdjaqrozs5n
  uid: e9a4f913-a72a-487b-a443-0556a3be2152
spec:
  baseOSExtensionsContainerImage: ""
  fips: false
  kernelArguments: null
  kernelType: ""
  osImageURL: registry.example.com/os/base:1
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: rendered-pool3-kaq6sbp5ksha
  uid: 8f966d4d-ae0c-46de-9f80-6f9123c786bd
spec:
  baseOSExtensionsContainerImage: ""
  fips: false
  kernelArguments: null
  kernelType: ""
  osImageURL: registry.example.com/os/base:1
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: rendered-pool4-sy6mkzmij7vq
  uid: 241c7162-9cab-4048-9f57-97f48c4b6d56
spec:
  baseOSExtensionsContainerImage: ""
  fips: false
  kernelArguments: null
  kernelType: ""
  osImageURL: registry.example.com/os/base:1
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: rendered-pool5-773bb3phv2ac
  uid: b526d000-a8b7-484b-bf95-cb33311b1a9a
spec:
  baseOSExtensionsContainerImage: ""
  fips: false
  kernelArguments: null
  kernelType: ""
  osImageURL: registry.example.com/os/base:1
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: rendered-pool6-kxpjwptx7qvc
  uid: 13e4384c-7570-424e-92b9-0c00f9e0e198
spec:
  baseOSExtensionsContainerImage: ""
  fips: false
  kernelArguments: null
  kernelType: ""
  osImageURL: registry.example.com/os/base:1
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: rendered-pool7-jrwuzn4yu2ry
  uid: 9e769318-b64f-47aa-ba31-a66925330945
spec:
  baseOSExtensionsContainerImage: ""
  fips: false
  kernelArguments: null
  kernelType: ""
  osImageURL: registry.example.com/os/base:1
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: rendered-pool8-w745ycyhfp5g
  uid: f5ac0ff4-c21b-4484-b0e9-377dfb9531f0
spec:
  baseOSExtensionsContainerImage: ""
  fips: false
  kernelArguments: null
  kernelType: ""
  osImageURL: registry.example.com/os/base:1
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: rendered-pool9-z7lc7o4tr7af
  uid: 7982ab6c-da13-44c0-9cc5-6ac770613711
spec:
  baseOSExtensionsContainerImage: ""
  fips: false
  kernelArguments: null
  kernelType: ""
  osImageURL: registry.example.com/os/base:1
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: rendered-stored-zuzdmbh46c6g
  uid: 95b12681-4b8d-48bb-9dff-0ab581b344cc
spec:
  baseOSExtensionsContainerImage: ""
  fips: false
  kernelArguments: null
  kernelType: ""
  osImageURL: registry.example.com/os/base:1
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata:
  name: stored
  uid: 585be307-3b35-47da-b8ae-8d373286d334
spec:
  configuration:
    name: rendered-stored-zuzdmbh46c6g
  machineConfigSelector:
    matchExpressions:
    - key: machineconfiguration.openshift.io/role
      operator: In
      values:
      - worker
      - stored
  nodeSelector:
    matchLabels:
      node-role.kubernetes.io/stored: ""
  paused: false
status:
  conditions:
  - lastTransitionTime: "2026-12-25T07:12:27Z"
    message: All nodes are updated with MachineConfig rendered-stored-zuzdmbh46c6g
      / Image registry.example.com/os/image@sha256:1d9a5b5bd1b9f4c70ada49739f2ae80f5c8f62d6b6a44b321e6472182d6fc397
    reason: ""
    status: "True"
    type: Updated
  - lastTransitionTime: "2026-12-25T07:12:26Z"
    message: ""
    reason: ""
    status: "False"
    type: Updating
  - lastTransitionTime: "2026-12-25T07:12:27Z"
    message: ""
    reason: ""
    status: "False"
    type: ImageBuildDegraded
  - lastTransitionTime: "2026-12-25T07:12:27Z"
    message: ""
    reason: ""
    status: "False"
    type: Degraded
  configuration:
    name: rendered-stored-zuzdmbh46c6g
  machineCount: 2
  observedGeneration: 2
  readyMachineCount: 2
  updatedMachineCount: 2
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineOSConfig
metadata:
  annotations:
    laminate.dev/inline-containerfile: "# The admin's own.\r\nFROM configs AS final\r\n\r\nRUN
      echo é   >/etc/admin  "
    laminate.dev/revision: rev-poubmzl6a3olk3xuvahf
    machineconfiguration.openshift.io/current-machine-os-build: stored-b63e95039aef6a3b
  name: stored
  uid: beea9ec7-b9ce-4a38-8308-828eca2d8799
spec:
  containerFile:
  - containerfileArch: NoArch
    content: |
      # Generated by Laminate (132380d1). Edit the snippets, not this text.
      FROM configs AS f
      # [10-files]
      RUN f=/.laminate/c1/blob; mkdir -p "${f%/*}" && echo AP8= | base64 -d >"$f" && chmod 644 "$f"
      COPY --chmod=755 <<'EOF' /.laminate/c1/run.sh
      mkdir /out
      EOF
      # [(inline)]
      FROM configs AS s1
      RUN echo é >/etc/admin
      # [10-files]
      FROM s1 AS s2
      COPY --from=f .laminate/c1/run.sh .
      RUN export V='1 2'; sh run.sh "$V"
      FROM s1 AS final
      COPY --from=s2 /out /opt/
      COPY --from=f .laminate/c1/blob /opt/
      # [20-invalid]
      RUN export A=1; echo $A
  imageBuilder:
    imageBuilderType: Job
  machineConfigPool:
    name: stored
  renderedImagePushSecret:
    name: push
  renderedImagePushSpec: registry.example.com/os/image:latest
status:
  currentImagePullSpec: registry.example.com/os/image@sha256:1d9a5b5bd1b9f4c70ada49739f2ae80f5c8f62d6b6a44b321e6472182d6fc397
  machineOSBuild:
    group: machineconfiguration.openshift.io
    name: stored-b63e95039aef6a3b
    resource: machineosbuilds
  observedGeneration: 4
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineOSBuild
metadata:
  annotations:
    machineconfiguration.openshift.io/rendered-image-push-secret: push
  labels:
    machineconfiguration.openshift.io/machine-os-config: stored
    machineconfiguration.openshift.io/rendered-machine-config: rendered-stored-zuzdmbh46c6g
    machineconfiguration.openshift.io/target-machine-config-pool: stored
  name: stored-5b59dbfae134f8ff
  ownerReferences:
  - apiVersion: machineconfiguration.openshift.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: MachineOSConfig
    name: stored
    uid: beea9ec7-b9ce-4a38-8308-828eca2d8799
  uid: 3c02a309-9f3d-4dcc-99cf-3a209c2bf760
spec:
  machineConfig:
    name: rendered-stored-zuzdmbh46c6g
  machineOSConfig:
    name: stored
  renderedImagePushSpec: registry.example.com/os/image:stored-5b59dbfae134f8ff
status:
  buildEnd: "2026-12-25T07:12:24Z"
  buildStart: "2026-12-25T07:12:23Z"
  builder:
    imageBuilderType: Job
    job:
      group: batch
      name: build-stored-5b59dbfae134f8ff
      namespace: openshift-machine-config-operator
      resource: jobs
  conditions:
  - lastTransitionTime: "2026-12-25T07:12:23Z"
    message: ""
    reason: Prepared
    status: "False"
    type: Prepared
  - lastTransitionTime: "2026-12-25T07:12:23Z"
    message: ""
    reason: Building
    status: "False"
    type: Building
  - lastTransitionTime: "2026-12-25T07:12:23Z"
    message: ""
    reason: Failed
    status: "False"
    type: Failed
  - lastTransitionTime: "2026-12-25T07:12:23Z"
    message: ""
    reason: Interrupted
    status: "False"
    type: Interrupted
  - lastTransitionTime: "2026-12-25T07:12:23Z"
    message: ""
    reason: Succeeded
    status: "True"
    type: Succeeded
  digestedImagePushSpec: registry.example.com/os/image@sha256:76caa4df821000ba363cbc11673405c5c3aa45f39b5b1f657f8d59e45022a3eb
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineOSBuild
metadata:
  annotations:
    machineconfiguration.openshift.io/rendered-image-push-secret: push
  labels:
    machineconfiguration.openshift.io/machine-os-config: stored
    machineconfiguration.openshift.io/rendered-machine-config: rendered-stored-zuzdmbh46c6g
    machineconfiguration.openshift.io/target-machine-config-pool: stored
  name: stored-b63e95039aef6a3b
  ownerReferences:
  - apiVersion: machineconfiguration.openshift.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: MachineOSConfig
    name: stored
    uid: beea9ec7-b9ce-4a38-8308-828eca2d8799
  uid: 2ed66ee2-8641-47fa-88d2-ae7964a40395
spec:
  machineConfig:
    name: rendered-stored-zuzdmbh46c6g
  machineOSConfig:
    name: stored
  renderedImagePushSpec: registry.example.com/os/image:stored-b63e95039aef6a3b
status:
  buildEnd: "2026-12-25T07:12:25Z"
  buildStart: "2026-12-25T07:12:24Z"
  builder:
    imageBuilderType: Job
    job:
      group: batch
      name: build-stored-b63e95039aef6a3b
      namespace: openshift-machine-config-operator
      resource: jobs
  conditions:
  - lastTransitionTime: "2026-12-25T07:12:24Z"
    message: ""
    reason: Prepared
    status: "False"
    type: Prepared
  - lastTransitionTime: "2026-12-25T07:12:24Z"
    message: ""
    reason: Building
    status: "False"
    type: Building
  - lastTransitionTime: "2026-12-25T07:12:24Z"
    message: ""
    reason: Failed
    status: "False"
    type: Failed
  - lastTransitionTime: "2026-12-25T07:12:24Z"
    message: ""
    reason: Interrupted
    status: "False"
    type: Interrupted
  - lastTransitionTime: "2026-12-25T07:12:24Z"
    message: ""
    reason: Succeeded
    status: "True"
    type: Succeeded
  digestedImagePushSpec: registry.example.com/os/image@sha256:1d9a5b5bd1b9f4c70ada49739f2ae80f5c8f62d6b6a44b321e6472182d6fc397
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    machineconfiguration.openshift.io/currentConfig: rendered-stored-zuzdmbh46c6g
    machineconfiguration.openshift.io/currentImage: registry.example.com/os/image@sha256:1d9a5b5bd1b9f4c70ada49739f2ae80f5c8f62d6b6a44b321e6472182d6fc397
    machineconfiguration.openshift.io/desiredConfig: rendered-stored-zuzdmbh46c6g
    machineconfiguration.openshift.io/desiredImage: registry.example.com/os/image@sha256:1d9a5b5bd1b9f4c70ada49739f2ae80f5c8f62d6b6a44b321e6472182d6fc397
    machineconfiguration.openshift.io/state: Done
  labels:
    node-role.kubernetes.io/stored: ""
  name: stored-0
  uid: bc87ed92-90c1-4292-8ff0-85082a0c3b21
spec:
  taints:
  - effect: NoSchedule
    key: node.kubernetes.io/not-ready
  unschedulable: true
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    machineconfiguration.openshift.io/currentConfig: rendered-stored-zuzdmbh46c6g
    machineconfiguration.openshift.io/currentImage: registry.example.com/os/image@sha256:1d9a5b5bd1b9f4c70ada49739f2ae80f5c8f62d6b6a44b321e6472182d6fc397
    machineconfiguration.openshift.io/desiredConfig: rendered-stored-zuzdmbh46c6g
    machineconfiguration.openshift.io/desiredImage: registry.example.com/os/image@sha256:1d9a5b5bd1b9f4c70ada49739f2ae80f5c8f62d6b6a44b321e6472182d6fc397
    machineconfiguration.openshift.io/state: Done
  labels:
    node-role.kubernetes.io/stored: ""
  name: stored-1
  uid: abe0b7b3-f71c-4a2b-9ebf-88fcf8fe32f4
spec:
  taints:
  - effect: NoSchedule
    key: node.kubernetes.io/not-ready
  unschedulable: true
---
apiVersion: laminate.dev/v1alpha1
kind: ContainerfileSnippet
metadata:
  labels:
    machineconfiguration.openshift.io/role: stored
  name: 10-files
  uid: 3fca8f51-b0c3-4cd4-a978-b328a1fc585b
spec:
  after:
  - early
  args:
  - name: V
    value: 1 2
  conflicts:
  - rival
  content: |-
    FROM configs AS build
    ARG V
    COPY run.sh .
    RUN sh run.sh "$V"
    FROM configs
    COPY --from=build /out /opt/
    COPY blob /opt/
  files:
  - content: |
      mkdir /out
    mode: 493
    path: run.sh
  - data: AP8=
    path: blob
status:
  conditions:
  - lastTransitionTime: "2026-12-25T07:12:27Z"
    message: the snippet can be merged
    observedGeneration: 1
    reason: Valid
    status: "True"
    type: Valid
  - lastTransitionTime: "2026-12-25T07:12:27Z"
    message: 'stack stored: is on every node of the pool'
    observedGeneration: 1
    reason: RolledOut
    status: "True"
    type: Ready
  observedGeneration: 1
  stacks:
  - appliedGeneration: 1
    message: is on every node of the pool
    name: stored
    reason: RolledOut
    rolledOutGeneration: 1
    state: RolledOut
---
apiVersion: laminate.dev/v1alpha1
kind: ContainerfileSnippet
metadata:
  labels:
    machineconfiguration.openshift.io/role: stored
  name: 20-invalid
  uid: f2b14518-47eb-4eb7-8c58-7476922b2579
spec:
  content: FROM scratch
  requires:
  - 10-files
status:
  conditions:
  - lastTransitionTime: "2026-12-25T07:12:27Z"
    message: '20-invalid:1: the last stage is built on "scratch", not on configs,
      so it would discard everyone''s work; end with FROM configs AS final, and COPY
      --from this stage'
    observedGeneration: 2
    reason: Invalid
    status: "False"
    type: Valid
  - lastTransitionTime: "2026-12-25T07:12:27Z"
    message: '20-invalid:1: the last stage is built on "scratch", not on configs,
      so it would discard everyone''s work; end with FROM configs AS final, and COPY
      --from this stage'
    observedGeneration: 2
    reason: Invalid
    status: "False"
    type: Ready
  observedGeneration: 2
  stacks:
  - appliedGeneration: 1
    message: '20-invalid:1: the last stage is built on "scratch", not on configs,
      so it would discard everyone''s work; end with FROM configs AS final, and COPY
      --from this stage'
    name: stored
    reason: Invalid
    rolledOutGeneration: 1
    state: Held
---
apiVersion: laminate.dev/v1alpha1
kind: ContainerfileSnippet
metadata:
  labels:
    machineconfiguration.openshift.io/role: stored
  name: 30-failed
  uid: 575afb99-76c1-4b2a-a0b6-7093ad6114ce
spec:
  content: RUN fail
status:
  conditions:
  - lastTransitionTime: "2026-12-25T07:12:27Z"
    message: the snippet can be merged
    observedGeneration: 1
    reason: Valid
    status: "True"
    type: Valid
  - lastTransitionTime: "2026-12-25T07:12:27Z"
    message: 'stack stored: 30-failed:1: this step failed in build stored-0c55b7d107992388;
      read status.lastFailure.log on stack stored, then edit the snippet or run "laminate
      retry stored"'
    observedGeneration: 1
    reason: BuildFailed
    status: "False"
    type: Ready
  observedGeneration: 1
  stacks:
  - message: '30-failed:1: this step failed in build stored-0c55b7d107992388; read
      status.lastFailure.log on stack stored, then edit the snippet or run "laminate
      retry stored"'
    name: stored
    reason: BuildFailed
    state: Held
---
apiVersion: laminate.dev/v1alpha1
kind: ContainerfileStack
metadata:
  name: stored
  uid: 3155fadb-561a-42a8-9c3d-a5c5f9c413af
spec:
  approval: Automatic
  onBuildFailure: Rollback
  settleTime: 30s
  snippets:
    from: Pool
  target: MachineOSConfig
status:
  appliedRevision: rev-poubmzl6a3olk3xuvahf
  build:
    image: registry.example.com/os/image@sha256:1d9a5b5bd1b9f4c70ada49739f2ae80f5c8f62d6b6a44b321e6472182d6fc397
    name: stored-b63e95039aef6a3b
    phase: Succeeded
  conditions:
  - lastTransitionTime: "2026-12-25T07:12:27Z"
    message: revision rev-poubmzl6a3olk3xuvahf is on every node of pool stored
    observedGeneration: 1
    reason: RolledOut
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T07:12:27Z"
    message: revision rev-poubmzl6a3olk3xuvahf is on every node of pool stored
    observedGeneration: 1
    reason: RolledOut
    status: "False"
    type: Progressing
  - lastTransitionTime: "2026-12-25T07:12:25Z"
    message: 'held: 20-invalid, 30-failed. 30-failed:1: this step failed in build
      stored-0c55b7d107992388; read status.lastFailure.log on stack stored, then edit
      the snippet or run "laminate retry stored"'
    observedGeneration: 1
    reason: BuildFailed
    status: "True"
    type: Degraded
  heldCount: 2
  historyNamespace: laminate-system
  lastFailure:
    build: stored-0c55b7d107992388
    line: 1
    log: |
      it went wrong
      Error: building at STEP "RUN fail": while running runtime: exit status 1
    revision: rev-mglrewqk2axqdx5ze67l
    snippet: 30-failed
  observedGeneration: 1
  revision: rev-poubmzl6a3olk3xuvahf
  rollout:
    nodes: 2
    updatedNodes: 2
  size: 529
  sizeLimit: 4096
  snippetCount: 2
  snippets:
  - appliedGeneration: 1
    name: 10-files
    reason: RolledOut
    rolledOutGeneration: 1
    size: 347
    state: RolledOut
  - appliedGeneration: 1
    message: '20-invalid:1: the last stage is built on "scratch", not on configs,
      so it would discard everyone''s work; end with FROM configs AS final, and COPY
      --from this stage'
    name: 20-invalid
    reason: Invalid
    rolledOutGeneration: 1
    size: 39
    state: Held
  - message: '30-failed:1: this step failed in build stored-0c55b7d107992388; read
      status.lastFailure.log on stack stored, then edit the snippet or run "laminate
      retry stored"'
    name: 30-failed
    reason: BuildFailed
    state: Held
---
apiVersion: apps/v1
data:
  format: 1
kind: ControllerRevision
metadata:
  annotations:
    laminate.dev/ledger: '{"format":1,"target":"MachineOSConfig","stack":"3155fadb-561a-42a8-9c3d-a5c5f9c413af","snippetCRD":"snippet-crd-uid","config":"beea9ec7-b9ce-4a38-8308-828eca2d8799","history":[{"revision":"rev-poubmzl6a3olk3xuvahf","content":"#
      Generated by Laminate (132380d1). Edit the snippets, not this text.\nFROM configs
      AS f\n# [10-files]\nRUN f=/.laminate/c1/blob; mkdir -p \"${f%/*}\" \u0026\u0026
      echo AP8= | base64 -d \u003e\"$f\" \u0026\u0026 chmod 644 \"$f\"\nCOPY --chmod=755
      \u003c\u003c''EOF'' /.laminate/c1/run.sh\nmkdir /out\nEOF\n# [(inline)]\nFROM
      configs AS s1\nRUN echo é \u003e/etc/admin\n# [10-files]\nFROM s1 AS s2\nCOPY
      --from=f .laminate/c1/run.sh .\nRUN export V=''1 2''; sh run.sh \"$V\"\nFROM
      s1 AS final\nCOPY --from=s2 /out /opt/\nCOPY --from=f .laminate/c1/blob /opt/\n#
      [20-invalid]\nRUN export A=1; echo $A\n","appliedAt":"2026-12-25T07:13:52Z","cause":"Rollback","bases":["694a55e1c667f8a4f4ef6f4d"]},{"revision":"rev-mglrewqk2axqdx5ze67l","content":"#
      Generated by Laminate (2f128ff0). Edit the snippets, not this text.\nFROM configs
      AS f\n# [10-files]\nRUN f=/.laminate/c1/blob; mkdir -p \"${f%/*}\" \u0026\u0026
      echo AP8= | base64 -d \u003e\"$f\" \u0026\u0026 chmod 644 \"$f\"\nCOPY --chmod=755
      \u003c\u003c''EOF'' /.laminate/c1/run.sh\nmkdir /out\nEOF\n# [(inline)]\nFROM
      configs AS s1\nRUN echo é \u003e/etc/admin\n# [10-files]\nFROM s1 AS s2\nCOPY
      --from=f .laminate/c1/run.sh .\nRUN export V=''1 2''; sh run.sh \"$V\"\nFROM
      s1 AS final\nCOPY --from=s2 /out /opt/\nCOPY --from=f .laminate/c1/blob /opt/\n#
      [20-invalid]\nRUN export A=1; echo $A\n# [30-failed]\nRUN fail\n","appliedAt":"2026-12-25T07:13:52Z","cause":"Change"},{"revision":"rev-2hnnirmcwmtwk7ss7knn","content":"#
      The admin''s own.\r\nFROM configs AS final\r\n\r\nRUN echo é   \u003e/etc/admin  ","appliedAt":"2026-12-25T07:12:22Z","cause":"Adopted","bases":["694a55e1c667f8a4f4ef6f4d"]}],"written":true,"inline":{"value":"#
      The admin''s own.\r\nFROM configs AS final\r\n\r\nRUN echo é   \u003e/etc/admin  "},"builds":[{"name":"stored-5b59dbfae134f8ff","uid":"3c02a309-9f3d-4dcc-99cf-3a209c2bf760","created":"2026-12-25T07:12:23Z","content":"665ef1b43a74dbbb1785a944","setting":"5dc3774421f4884a9aa03c31","base":"694a55e1c667f8a4f4ef6f4d","phase":"Succeeded","image":"registry.example.com/os/image@sha256:76caa4df821000ba363cbc11673405c5c3aa45f39b5b1f657f8d59e45022a3eb"},{"name":"stored-b63e95039aef6a3b","uid":"2ed66ee2-8641-47fa-88d2-ae7964a40395","created":"2026-12-25T07:12:24Z","content":"bc2ed04f61ef1292227f4db1","proven":true,"setting":"5dc3774421f4884a9aa03c31","base":"694a55e1c667f8a4f4ef6f4d","phase":"Succeeded","image":"registry.example.com/os/image@sha256:1d9a5b5bd1b9f4c70ada49739f2ae80f5c8f62d6b6a44b321e6472182d6fc397"},{"name":"stored-0c55b7d107992388","uid":"fd2c84c1-4e99-43ab-8649-765a235bc247","created":"2026-12-25T07:12:25Z","content":"ae9132a377dba94da8d5b823","proven":true,"setting":"5dc3774421f4884a9aa03c31","base":"694a55e1c667f8a4f4ef6f4d","phase":"Failed"}],"failure":{"build":"stored-0c55b7d107992388","revision":"rev-mglrewqk2axqdx5ze67l","snippet":"30-failed","line":1,"log":"it
      went wrong\nError: building at STEP \"RUN fail\": while running runtime: exit
      status 1\n","uid":"fd2c84c1-4e99-43ab-8649-765a235bc247"},"holds":[{"snippet":"30-failed","version":"3d3ac9272b75866235c0f93e4b4862ea","effect":"30a33b5b1307538aeade2d63fddfa671","base":"694a55e1c667f8a4f4ef6f4d","build":"stored-0c55b7d107992388","line":1}]}'
  labels:
    laminate.dev/stack: stored
  name: stored-ledger
  namespace: laminate-system
  uid: 52f74124-5bef-4e5d-98ca-8c80a463d881
revision: 0
---
apiVersion: apps/v1
data:
  format: 1
  gzip: H4sIAAAAAAAE/wBhAJ7/eyJpbmxpbmUiOiIjIFRoZSBhZG1pbidzIG93bi5cclxuRlJPTSBjb25maWdzIEFTIGZpbmFsXHJcblxyXG5SVU4gZWNobyDDqSAgIFx1MDAzZS9ldGMvYWRtaW4gICJ9CgEAAP//EyeODWEAAAA=
kind: ControllerRevision
metadata:
  labels:
    laminate.dev/revision: rev-2hnnirmcwmtwk7ss7knn
    laminate.dev/stack: stored
  name: stored-rev-2hnnirmcwmtwk7ss7knn
  namespace: laminate-system
  uid: 4f188851-2a64-4959-83c5-afb20e60b1cc
revision: 0
---
apiVersion: apps/v1
data:
  format: 1
  gzip: H4sIAAAAAAAE/4yRQY/TMBCF7/yK0WMlLk6TbjlApB4ixHKiuypsJbTuwU2cxsIZB8cpQlV+EL+DP4bidgXdUw++eDTvve/NEYatYY0cr+lro0lVreE3PbmfPJNe8t36/jOVjmuz76n4QrVhZafB9NaPK9Jl4+jPbyKSQ5YtdKpDmUYVIgj0bLpOhx750xGs2slpniW1sbqHwF6z9ioYx8jnAn2nS+RHlI6D5oAcdy/8d4OxleRi/Yk2kj/cP3wjP/Csb2gmY56+ef6QuNlIXCKcV5Kk9q5dRjFK3RAodV1Iz9OddbvTBwSU31+E30DgoOwQQegW41bgRDMRdio0yHGKBPEfSPu9Mj56SYZA6yqN/O37xSiOz1uTLwQqFRRyFA/vllFd1UF75E/Qyttf2EbV2poytgpvDspiO05C54Jvs8TwQVlTXVPxx9WGiuX8VF88500BAa9/DMbrCf7fxS5sFllSK2P1VS7rxxXVyliM43Z89TcAAP//MYJytngCAAA=
kind: ControllerRevision
metadata:
  labels:
    laminate.dev/revision: rev-mglrewqk2axqdx5ze67l
    laminate.dev/stack: stored
  name: stored-rev-mglrewqk2axqdx5ze67l
  namespace: laminate-system
  uid: 472167a8-ca6c-4c7d-befe-a52ac68afac2
revision: 0
---
apiVersion: apps/v1
data:
  format: 1
  gzip: H4sIAAAAAAAE/4yRQY/TMBCF7/yK0WMlLm7T7nIASz1EiOXE7qpAJbTOwU2cxsIZB8cpQlV+EL+DP4bidAXltAdfPJr33vfmBMvOsoHES/rcGNJVa/lVT/4HL1VQfLu9/0il59oeeso/UW1Zu2kwve2XOzJl4+n3LyJSw2p1YzITyyypEEGgZ9t1JvaQjyewbien9WpRW2d6CBwMm6Cj9Qy5Fug7U0KeUHqOhiMkbv/z3w/WVYrz7QfaKX53//CVwsDLvqGlSnn65ulD4WqncIlwXlks6uDbTRKjzA+RMt/F7DzdO7+fPyCgw+Ei/A4CR+2GBELXGAuBmWYi7HRsIDFHgvgHpP1W2ZC8FEOg9ZWBfP32ZhSnp63JFwKVjhoS+cObTVLXdTQB8hFGB/cTRVKtnS1Tqwj2qB2KcRI6F3y9Wlg+amer51T8/m5H+WY915fOeZVDIJjvgw1mgv97sWIci/HFnwAAAP//YcIyQDYCAAA=
kind: ControllerRevision
metadata:
  labels:
    laminate.dev/revision: rev-poubmzl6a3olk3xuvahf
    laminate.dev/stack: stored
  name: stored-rev-poubmzl6a3olk3xuvahf
  namespace: laminate-system
  uid: 5ff01f2a-88c0-4bf4-9bb4-4f2953338af8
revision: 0
