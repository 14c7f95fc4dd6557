fabricgen: 1
name: lab
gpu_classes:
  a100: {model: a100-sxm-80gb}
sites:
  fra: {country: DE, cidr: 10.1.0.0/16}
  ams: {country: NL, cidr: 10.2.0.0/16}
links:
  north: {between: [fra, ams], kind: dark-fiber, bandwidth: 100 Gbps, rtt: 8 ms, managed: false}
clusters:
  hpc:
    site: fra
    scheduler: slurm
    manage: [monitoring]
    pools:
      main: {gpu: a100, nodes: 2, gpus_per_node: 8}
agent:
  probes:
    north: {amz: "10.2.0.5:22"}
