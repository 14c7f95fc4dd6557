fabricgen: 1
name: fleet
gpu_classes:
  a100: {model: a100-sxm-80gb}
  sealed: {model: h100-sxm, attestation: {level: tpm, gpu_verifier: [/opt/verify]}}
  mi300x: {model: mi300x}
sites:
  fra: {country: DE, cidr: 10.1.0.0/16}
  ams: {country: NL, cidr: 10.2.0.0/16, provider: partner, attestation: key}
links:
  north: {between: [fra, ams], kind: dark-fiber, bandwidth: 100 Gbps, rtt: 8 ms, managed: false}
clusters:
  lab:
    site: fra
    scheduler: kueue
    pools:
      main: {gpu: a100, nodes: 2, gpus_per_node: 8, cpus: 64, memory: 512 GiB}
      split: {gpu: a100, nodes: 1, gpus_per_node: 8, cpus: 64, memory: 512 GiB, sharing: {mig: {3g.40gb: 2}}}
      amd: {gpu: mi300x, nodes: 1, gpus_per_node: 8, cpus: 64, memory: 512 GiB}
      cpu: {nodes: 1, cpus: 64, memory: 512 GiB}
  hpc:
    site: ams
    scheduler: slurm
    pools:
      main: {gpu: a100, hosts: "g[1-2]", gpus_per_node: 2, cpus: 64, memory: 512 GiB}
      sealed: {gpu: sealed, hosts: s1, gpus_per_node: 8, cpus: 64, memory: 512 GiB}
      amd: {gpu: mi300x, hosts: m1, gpus_per_node: 8, cpus: 64, memory: 512 GiB}
tenants:
  research: {}
daemon:
  client_certificates: true
agent:
  server: https://10.1.0.9:8470
  image: registry.example.com/fabricgen-agent:1
  gpu_collector: /opt/collect --tag "50% of $HOME"
  probes:
    north: {fra: "10.1.0.5:22", ams: 10.2.0.5}
