datasets:
  patients:
    classification: internal
    size: 40 TB
    at: {muc: /lustre/patients}
    pinned: true
    tenants: [clinical]
