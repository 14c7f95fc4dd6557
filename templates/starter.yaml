# A starter spec: one Slurm cluster that you own, and one cloud region to burst into.
#
#   fabricgen validate fabric.yaml
#   fabricgen generate fabric.yaml --out generated
#
# For completion and hover text in an editor, run `fabricgen schema > fabric.schema.json` and make
# this the first line, without the quotes: "# yaml-language-server: $schema=fabric.schema.json"

fabricgen: 1 # the version of this format
name: starter # goes into the names of cloud resources

# Where data may go. Sites join zones; `countries` guards against the wrong one joining.
zones:
  eu: {countries: [DE, IE]}

# Kinds of GPU, as pools and jobs name them. `fabricgen catalog gpus` lists the models.
gpu_classes:
  h100: {model: h100-sxm, rate: 2.50} # rate: what one GPU-hour costs you

# Places. Only `country` is always required.
sites:
  home:
    country: DE
    zones: [eu]
    cidr: 10.10.0.0/16
    managed: false # it is already built
  cloud:
    provider: aws
    region: eu-central-1
    # account: "123456789012" # Terraform then refuses any other account
    country: DE
    zones: [eu]
    cidr: 10.20.0.0/16

# One scheduler each: slurm, kueue or volcano. A pool is a set of like nodes.
# `fabricgen import` writes this part from a running Slurm or Kubernetes cluster.
clusters:
  train:
    site: home
    scheduler: slurm
    slurm: {controllers: [head1]} # where slurmctld runs
    pools:
      h100:
        gpu: h100
        hosts: gpu[01-04]
        gpus_per_node: 8
        cpus: 112
        memory: 2000 GiB
  burst:
    site: cloud
    scheduler: kueue
    pools:
      # The catalog supplies the smallest instance type that matches.
      h100: {gpu: h100, min_nodes: 0, nodes: 2, gpus_per_node: 8}

# Quantities carry units. Confidential and restricted data travels on encrypted links only.
links:
  home-cloud: {between: [home, cloud], kind: vpn, encryption: ipsec, bandwidth: 1 Gbps, rtt: 8 ms, managed: false}

# A job may run only where each of its datasets is allowed, and can get to.
datasets:
  customers: {classification: confidential, size: 500 GB, at: [home], zones: [eu], tenants: [research]}

# Tenants share every pool that policy allows, by weight. Quotas add a floor and a ceiling.
tenants:
  research:
    weight: 2
    quotas:
      train/h100: {guaranteed: 16}
  product:
    quotas:
      burst/h100: {limit: 8}

# A warning that you accept, with the reason. `fabricgen explain CODE` says what a code means.
# waivers:
#   - {code: FG0915, reason: these sites are in one town}
