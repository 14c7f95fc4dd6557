# A made-up cluster, for the guide: `kubectl get nodes -o yaml`, cut down to what is read.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: a100-1
    labels:
      nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB
      nvidia.com/gpu.count: "8"
      nvidia.com/gpu.memory: "81920"
  spec:
    taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]
  status:
    capacity: {cpu: "128", memory: 1056462848Ki, nvidia.com/gpu: "8"}
- apiVersion: v1
  kind: Node
  metadata:
    name: a100-2
    labels:
      nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB
      nvidia.com/gpu.count: "8"
      nvidia.com/gpu.memory: "81920"
  spec:
    taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]
  status:
    capacity: {cpu: "128", memory: 1056462848Ki, nvidia.com/gpu: "8"}
- apiVersion: v1
  kind: Node
  metadata:
    name: l4-1
    labels:
      nvidia.com/gpu.product: NVIDIA-L4-SHARED
      nvidia.com/gpu.count: "2"
      nvidia.com/gpu.memory: "23034"
      nvidia.com/gpu.replicas: "4"
      nvidia.com/gpu.sharing-strategy: time-slicing
  spec:
    taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]
  status:
    capacity: {cpu: "32", memory: 131727360Ki, nvidia.com/gpu: "8"}
