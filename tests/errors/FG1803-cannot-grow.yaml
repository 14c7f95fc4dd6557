fabricgen: 1
name: test
gpu_classes:
  h100: {model: h100-sxm}
sites:
  fra:
    country: DE
    provider: aws
    region: eu-central-1
    managed: false
    attestation: tpm
clusters:
  lab:
    site: fra
    scheduler: kueue
    manage: [monitoring]
    pools:
      h100: {gpu: h100, gpus_per_node: 8, nodes: 4, min_nodes: 0}
daemon: {client_certificates: true}
