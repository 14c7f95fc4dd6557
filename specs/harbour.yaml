# A made-up medical imaging company. Scans stay in the EU, and its newest GPUs are rented in Canada,
# where only de-identified tiles may go, under an approval. Prices are illustrative.
fabricgen: 1
name: harbour
currency: EUR
required_tags: [project]

zones: {eu: {countries: [NL, FI, IE]}, canada: {countries: [CA]}}

export_classes:
  frontier: {countries: [NL, FI, IE, CA], clearance: screened}

gpu_classes:
  h100: {model: h100-sxm, rate: 1.90}
  a100: {model: a100-sxm-80gb, rate: 0.95}
  l4: {model: l4, rate: 0.45}
  b200: {model: b200-sxm, rate: 4.60, export_class: frontier}

sites:
  rtm:
    country: NL
    location: {lat: 51.92, lon: 4.48}
    timezone: Europe/Amsterdam
    zones: [eu]
    cidr: 10.40.0.0/16
    endpoint: 192.0.2.40
    energy: {pue: 1.3, price: 0.21, off_peak: {hours: "23:00-07:00", price: 0.13}}
    storage_price: 0.012
  oul:
    country: FI
    location: {lat: 65.01, lon: 25.47}
    timezone: Europe/Helsinki
    zones: [eu]
    cidr: 10.41.0.0/16
    endpoint: 192.0.2.41
    energy: {pue: 1.1, price: 0.06}
    storage_price: 0.02
  aws-dub:
    provider: aws
    region: eu-west-1
    account: "123456789012"
    country: IE
    zones: [eu]
    cidr: 10.50.0.0/16
  mtl:
    provider: partner
    country: CA
    location: {lat: 45.50, lon: -73.57}
    zones: [canada]
    cidr: 10.60.0.0/16
    endpoint: 198.51.100.60

clusters:
  train:
    site: oul
    scheduler: slurm
    slurm: {controllers: [oul-head]}
    fabric:
      transport: infiniband
      switches:
        leaf1: {hosts: "oul[01-08]", uplinks: 64}
        leaf2: {hosts: "oul[09-16]", uplinks: 64}
        spine: {switches: [leaf1, leaf2]}
    storage: {bandwidth: 40 GB/s, network: dedicated}
    pools:
      h100:
        gpu: h100
        hosts: oul[01-16]
        gpus_per_node: 8
        cpus: 96
        memory: 2048 GiB
        nics: {count: 8, speed: 400 Gbps}
  serve:
    site: rtm
    scheduler: kueue
    pools:
      slices:
        gpu: a100
        nodes: 2
        gpus_per_node: 4
        cpus: 64
        memory: 512 GiB
        sharing: {mig: {2g.20gb: 3}}
      notebooks:
        gpu: l4
        nodes: 3
        gpus_per_node: 2
        cpus: 32
        memory: 256 GiB
        sharing: {time_slice: 4}
  burst:
    site: aws-dub
    scheduler: kueue
    pools:
      spot: {gpu: l4, min_nodes: 0, nodes: 10, gpus_per_node: 4, spot: true, cost: {interrupted_every: 6 h}}
  rented:
    site: mtl
    scheduler: volcano
    pools:
      b200: {gpu: b200, nodes: 4, gpus_per_node: 8, cpus: 192, memory: 2048 GiB}

links:
  rtm-oul: {between: [rtm, oul], kind: wavelength, encryption: macsec, bandwidth: 100 Gbps, rtt: 36 ms, monthly_price: 9000}
  rtm-dub: {between: [rtm, aws-dub], kind: vpn, encryption: ipsec, bandwidth: 1 Gbps, monthly_price: 40, egress_price: 0.08}
  rtm-mtl: {between: [rtm, mtl], kind: vpn, encryption: wireguard, bandwidth: 5 Gbps, rtt: 90 ms, monthly_price: 1500}

datasets:
  scans:
    classification: restricted
    size: 80 TB
    at: {rtm: /archive/scans, oul: /lustre/scans}
    zones: [eu]
    tenants: [imaging, clinic]
  tiles:
    classification: confidential
    size: 2 TB
    at: [rtm]
    derived_from: [scans]
    transform: de-identification
    zones: [eu, canada]
    approval: {by: data-protection, ref: DPIA-31, expires: 2035-03-31}

tenants:
  imaging:
    weight: 4
    clearances: [screened]
    quotas:
      train/h100: {guaranteed: 96}
  clinic:
    weight: 2
    zones: [eu]
    quotas:
      serve/slices: {guaranteed: 18}
  students:
    zones: [eu]
    quotas:
      train/h100: {limit: 16}

workloads:
  # Finland and Canada are too far apart to sync at every step, so this exchanges in the background.
  foundation:
    kind: training
    tenant: imaging
    gpus: {train/h100: 64, rented/b200: 32}
    datasets: [tiles]
    parameters: 3B
    step_time: 2 s
    sync: async
    sync_every: 10
  triage:
    kind: training
    tenant: imaging
    gpus: {train/h100: 32}
    datasets: [scans]
    step_time: 0.5 s
    batch: 1024
    sample_size: 2 MB
    checkpoint: {size: 100 GB, every: 30 min, to: [rtm]}
  new-scans: {kind: replication, tenant: imaging, datasets: [scans], to: [oul], changes: 2%, every: 1 h}

planning:
  gpu_classes:
    h100:
      gpus: 85
      growth: 70%
      lead_time: 20 weeks
      failure_rate: 2
      repair_time: 5 d
      purchase: {price: 280000, years: 4, resale: 10%, upkeep: 8%}
      lease_rate: 2.20
      cloud_rate: 4.50
