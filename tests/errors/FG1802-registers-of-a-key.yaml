fabricgen: 1
name: test
gpu_classes:
  h100: {model: h100-sxm}
sites:
  fra:
    country: DE
    attestation:
      level: key
      pcrs: {7: abababababababababababababababababababababababababababababababab}
clusters:
  lab:
    site: fra
    scheduler: kueue
    manage: [monitoring]
    pools:
      h100: {gpu: h100, gpus_per_node: 8, hosts: "gpu[01-02]"}
daemon: {client_certificates: true}
