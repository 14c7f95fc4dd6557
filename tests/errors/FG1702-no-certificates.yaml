fabricgen: 1
name: lab
gpu_classes:
  a100: {model: a100-sxm-80gb}
sites:
  fra: {country: DE, cidr: 10.1.0.0/16}
clusters:
  hpc:
    site: fra
    scheduler: slurm
    manage: [monitoring]
    pools:
      main: {gpu: a100, nodes: 2, gpus_per_node: 8}
agent:
  server: https://10.1.0.9:8470
