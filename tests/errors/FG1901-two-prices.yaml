fabricgen: 1
name: lab
pricing: {base_rate: 0.50}
gpu_classes:
  big: {model: h100-sxm, rate: 2.10, multiplier: 4}
sites:
  fra: {country: DE}
clusters:
  train:
    site: fra
    scheduler: kueue
    pools:
      big:
        gpu: big
        nodes: 4
        gpus_per_node: 8
        cost:
          purchase: {price: 280000, years: 4}
          rate: 1.90
