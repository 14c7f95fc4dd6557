-- Each node's latest report, as JSON compressed by zlib.
CREATE TABLE reports (
  cluster TEXT NOT NULL,
  node TEXT NOT NULL,
  report BYTEA NOT NULL,
  PRIMARY KEY (cluster, node)
);

-- All that scheduling reads of those. `unfit` is JSON: by pool, why, and since when its reports have been good again.
CREATE TABLE health (
  cluster TEXT NOT NULL,
  node TEXT NOT NULL,
  received DOUBLE PRECISION NOT NULL,
  unfit TEXT NOT NULL,
  PRIMARY KEY (cluster, node)
);

CREATE TABLE node_keys (
  fingerprint TEXT PRIMARY KEY,
  cluster TEXT NOT NULL,
  node TEXT NOT NULL,
  level TEXT NOT NULL,
  state TEXT NOT NULL,
  enrolled DOUBLE PRECISION NOT NULL
);
CREATE INDEX node_keys_by_node ON node_keys (cluster, node);

-- The one that each node may still answer.
CREATE TABLE challenges (
  cluster TEXT NOT NULL,
  node TEXT NOT NULL,
  asked TEXT NOT NULL,
  PRIMARY KEY (cluster, node)
);

-- Each node's latest answer: a key and its `proof`, or else a `refusal`. `time` is its challenge's.
CREATE TABLE answers (
  cluster TEXT NOT NULL,
  node TEXT NOT NULL,
  time DOUBLE PRECISION NOT NULL,
  fingerprint TEXT,
  proof TEXT,
  refusal TEXT,
  PRIMARY KEY (cluster, node)
);

-- The nodes that jobs are kept off, as the audit log last said.
CREATE TABLE exclusions (
  cluster TEXT NOT NULL,
  node TEXT NOT NULL,
  pool TEXT NOT NULL,
  reason TEXT NOT NULL,
  detail TEXT NOT NULL,
  since DOUBLE PRECISION NOT NULL,
  PRIMARY KEY (cluster, pool, node)
);
