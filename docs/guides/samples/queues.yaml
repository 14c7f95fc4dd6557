# A made-up cluster, for the guide: `kubectl get resourceflavors,clusterqueues,localqueues -A -o yaml`, cut down.
apiVersion: v1
kind: List
items:
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {name: a100}
  spec:
    nodeLabels: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata: {name: l4}
  spec:
    nodeLabels: {nvidia.com/gpu.product: NVIDIA-L4-SHARED}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: clinical}
  spec:
    cohortName: all
    namespaceSelector: {}
    fairSharing: {weight: 3}
    resourceGroups:
    - coveredResources: [nvidia.com/gpu]
      flavors:
      - name: a100
        resources: [{name: nvidia.com/gpu, nominalQuota: 12, borrowingLimit: 4}]
      - name: l4
        resources: [{name: nvidia.com/gpu, nominalQuota: 2}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {name: gpus, namespace: clinical-prod}
  spec: {clusterQueue: clinical}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: vision}
  spec:
    cohortName: all
    namespaceSelector: {}
    fairSharing: {weight: 1}
    resourceGroups:
    - coveredResources: [nvidia.com/gpu]
      flavors:
      - name: a100
        resources: [{name: nvidia.com/gpu, nominalQuota: 4, borrowingLimit: 8}]
      - name: l4
        resources: [{name: nvidia.com/gpu, nominalQuota: 6}]
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata: {name: gpus, namespace: vision}
  spec: {clusterQueue: vision}
