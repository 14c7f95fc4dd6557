fabricgen: 1
name: lab
gpu_classes:
  big: {model: h100-sxm, multiplier: 4}
sites:
  fra: {country: DE}
clusters:
  train:
    site: fra
    scheduler: kueue
    pools:
      cpu: {nodes: 4, cost: {rate: 0.80}}
