openapi: 3.1.0
info:
  title: fabricgen placement daemon
  version: ""
  description: One queue in front of every cluster of a fabric. Answers may gain keys, and never lose one.
security: [{bearer: []}, {certificate: []}]

paths:
  /healthz:
    get:
      operationId: health
      summary: Whether the process answers.
      security: []
      responses:
        "200": &health
          description: It does.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
  /readyz:
    get:
      operationId: ready
      summary: Whether its database answers too.
      security: []
      responses:
        "200": *health
        default: &refusal {$ref: "#/components/responses/Refusal"}
  /metrics:
    get:
      operationId: metrics
      summary: Prometheus metrics. Those of pools and tenants need credentials.
      security: [{}, {bearer: []}, {certificate: []}]
      responses:
        "200": {description: The text format., content: {text/plain: {schema: {type: string}}}}
        default: *refusal
  /v1/openapi.json:
    get:
      operationId: describe
      summary: This description.
      security: []
      responses:
        "200": {description: OpenAPI 3.1., content: {application/json: {schema: {type: object}}}}
  /v1/jobs:
    parameters: [&tenant {$ref: "#/components/parameters/Tenant"}]
    post:
      operationId: submit
      summary: Submit a job. It is on disk before the answer is sent.
      parameters:
        - name: Idempotency-Key
          in: header
          description: Sending the same job with the same key again gives the first job.
          schema: {type: string, minLength: 1, maxLength: 255}
      requestBody:
        required: true
        content:
          application/json: &request {schema: {$ref: "#/components/schemas/JobRequest"}}
          application/yaml: *request
      responses:
        "201":
          description: The new job.
          content: &job {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
        "200": {description: The job that this key made before., content: *job}
        default: *refusal
    get:
      operationId: list
      summary: List jobs, the newest first.
      parameters:
        - {name: state, in: query, schema: {type: array, items: {$ref: "#/components/schemas/State"}}}
        - {name: tenant, in: query, schema: {type: string}}
        - {name: before, in: query, description: The `next` of the page before., schema: {type: integer, minimum: 1}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [jobs, next]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
                  next: {type: [integer, "null"]}
        default: *refusal
  /v1/jobs/{id}:
    parameters: &ofJob [{name: id, in: path, required: true, schema: {type: string}}, *tenant]
    get:
      operationId: get
      summary: One job.
      responses:
        "200": {description: The job., content: *job}
        default: *refusal
    delete:
      operationId: cancel
      summary: Cancel a job. One that has ended stays as it is.
      responses:
        "200": {description: "The job, which is `stopping` until its cluster has ended it.", content: *job}
        default: *refusal
  /v1/jobs/{id}/explain:
    parameters: *ofJob
    get:
      operationId: explain
      summary: The job, its audit records, and what the present policy says of every pool.
      responses:
        "200":
          description: The explanation.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Job"}, {$ref: "#/components/schemas/Verdicts"}]
                required: [history, allowed, reasons, rejected, details]
                properties: {history: {type: array, items: {type: object}}}
        default: *refusal
  /v1/jobs/{id}/receipt:
    parameters: *ofJob
    get:
      operationId: receipt
      summary: The signed receipt of the job's last attempt that has ended.
      responses:
        "200":
          description: Each is a compact JWS.
          content:
            application/json:
              schema:
                type: object
                required: [receipt, earlier, simulated]
                properties:
                  receipt: {type: string}
                  earlier: {type: array, items: {type: string}}
                  simulated: {type: boolean}
        default: *refusal
  /v1/overview:
    get:
      operationId: overview
      summary: Sites, links, clusters, pools, drains, and the tenants that the caller may see.
      parameters: [*tenant]
      responses:
        "200":
          description: The fabric now.
          content: {application/json: {schema: {$ref: "#/components/schemas/Overview"}}}
        default: *refusal
  /v1/whoami:
    get:
      operationId: whoami
      summary: Whom the credentials name.
      parameters: [*tenant]
      responses:
        "200":
          description: The caller.
          content:
            application/json:
              schema:
                type: object
                required: [person, tenant, role]
                properties:
                  person: {type: string}
                  tenant: &text {type: [string, "null"]}
                  role: {enum: [user, operator, auditor]}
        default: *refusal
  /v1/drains/{kind}/{name}:
    parameters:
      - {name: kind, in: path, required: true, schema: {$ref: "#/components/schemas/Kind"}}
      - {name: name, in: path, required: true, description: A pool's is CLUSTER%2FPOOL., schema: {type: string}}
    put:
      operationId: drain
      summary: Send no new job there. For operators.
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object, required: [reason], properties: {reason: {type: string}}}}
      responses: &drains
        "200":
          description: All that is drained.
          content: {application/json: {schema: {$ref: "#/components/schemas/Drains"}}}
        default: *refusal
    delete:
      operationId: undrain
      summary: Take it back into use. For operators.
      responses: *drains
  /v1/alerts:
    post:
      operationId: alert
      summary: Alertmanager's webhook. A firing alert drains, and a resolved one undrains. For operators.
      parameters:
        - name: drain
          in: query
          required: true
          description: What to drain. Each alert names it in the label of this name.
          schema: {$ref: "#/components/schemas/Kind"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [alerts]
              properties:
                alerts:
                  type: array
                  items:
                    type: object
                    required: [status, labels]
                    properties: {status: {enum: [firing, resolved]}, labels: {type: object}}
      responses:
        "200":
          description: All that is drained, and the alerts that named nothing in the spec.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Drains"}]
                required: [ignored]
                properties:
                  ignored:
                    type: array
                    items: {type: object, properties: {alert: {type: string}, why: {type: string}}}
        default: *refusal
  /v1/reports:
    post:
      operationId: report
      summary: A node's report of itself, which replaces its last. For nodes.
      security: &node [{certificate: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}
      responses:
        "200": &whose
          description: Whose report it was.
          content: {application/json: {schema: {type: object, required: [cluster, node]}}}
        default: *refusal
    get:
      operationId: reports
      summary: Each node's latest report. For auditors and operators.
      responses:
        "200":
          description: By cluster and node.
          content:
            application/json:
              schema:
                type: object
                required: [reports]
                properties: {reports: {type: array, items: {$ref: "#/components/schemas/Report"}}}
        default: *refusal
  /v1/reports/{cluster}/{node}:
    parameters:
      - &inCluster {name: cluster, in: path, required: true, schema: {type: string}}
      - &ofNode {name: node, in: path, required: true, schema: {type: string}}
    delete:
      operationId: forget
      summary: Drop a node's last report, and with it any fault. For operators.
      responses:
        "200": *whose
        default: *refusal
  /v1/exclusions:
    get:
      operationId: exclusions
      summary: The nodes that jobs are kept off. For auditors and operators.
      responses:
        "200":
          description: As of each cluster's last survey.
          content: {application/json: {schema: {$ref: "#/components/schemas/Exclusions"}}}
        default: *refusal
  /v1/attestation/challenges:
    post:
      operationId: challenge
      summary: Ask for a challenge, which replaces the node's last. For nodes.
      security: *node
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [format, level, key]
              properties:
                format: &one {const: 1}
                level: &level {enum: [key, tpm]}
                key: &bytes {type: string, contentEncoding: base64url}
                attestation_key: *bytes
      responses:
        "200":
          description: It takes one answer, within two minutes.
          content:
            application/json:
              schema:
                type: object
                required: [format, cluster, node, nonce, pcrs, credential]
                properties:
                  format: *one
                  nonce: {type: string, pattern: "^[0-9a-f]{64}$"}
                  pcrs: {type: array, items: {type: integer}}
                  credential: *bytes
        default: *refusal
  /v1/attestation/answers:
    post:
      operationId: answer
      summary: Answer the challenge with a signed inventory. The first sound answer enrols the key. For nodes.
      security: *node
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [format, nonce, inventory, signature]
              properties:
                {format: *one, nonce: {type: string}, inventory: *bytes, evidence: *bytes, signature: *bytes,
                 quote: *bytes, pcrs: *bytes, secret: *bytes}
      responses:
        "200":
          description: The answer is fresh and its signature holds. `why` says if the node is still not attested.
          content:
            application/json:
              schema:
                type: object
                required: [format, why, again_seconds]
                properties: {format: *one, why: *text, again_seconds: {type: number}}
        default: *refusal
  /v1/attestation/keys:
    get:
      operationId: nodeKeys
      summary: The keys that nodes have enrolled. For auditors and operators.
      responses: &keys
        "200":
          description: The keys; after a change, that node's.
          content:
            application/json:
              schema:
                type: object
                required: [keys]
                properties:
                  keys:
                    type: array
                    items:
                      type: object
                      required: [fingerprint, cluster, node, level, state, enrolled, answered, pcrs]
                      properties:
                        level: *level
                        state: {enum: [pending, approved, pinned, revoked]}
                        answered: *text
                        pcrs: {type: [object, "null"], additionalProperties: {type: string}}
        default: *refusal
  /v1/attestation/keys/{cluster}/{node}/{fingerprint}:
    parameters: [*inCluster, *ofNode, {name: fingerprint, in: path, required: true, schema: {type: string}}]
    put:
      operationId: approveKey
      summary: Approve a key that the node has enrolled, and revoke its former one. For operators.
      responses: *keys
    delete:
      operationId: revokeKey
      summary: Revoke a key, even one that the spec pins. For operators.
      responses: *keys
  /v1/audit/key:
    get:
      operationId: key
      summary: The public key that verifies receipts and exports.
      responses:
        "200":
          description: In PEM.
          content: {application/json: {schema: {type: object, required: [key], properties: {key: {type: string}}}}}
        default: *refusal
  /v1/audit/export:
    get:
      operationId: export
      summary: The whole log, checked and sealed, for `fabricgen audit verify`. For auditors and operators.
      responses:
        "200": {description: JSON Lines., content: {application/jsonl: {schema: {type: string}}}}
        default: *refusal

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, description: "From `fabricgen token`, or a JWT of the OIDC issuer."}
    certificate: {type: mutualTLS}
  parameters:
    Tenant:
      name: Fabricgen-Tenant
      in: header
      description: Which tenant to act as, for a member of several.
      schema: {type: string}
  responses:
    Refusal:
      description: Why not. With 429 and 503, `Retry-After` gives the seconds to wait.
      content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
  schemas:
    State: {enum: [waiting, staging, starting, running, succeeded, failed, cancelled]}
    Kind: {enum: [pool, cluster, site, link]}
    Health:
      type: object
      required: [status, simulated, leading]
      properties: {status: {const: ok}, simulated: {type: boolean}, leading: {type: boolean}}
    Reason:
      type: object
      required: [reason, detail]
      properties: {pool: {type: string}, reason: {type: string}, detail: {type: string}}
    Verdicts:
      type: object
      properties:
        allowed: &names {type: array, items: {type: string}}
        reasons: *names
        rejected: {type: object, additionalProperties: *names}
        details:
          type: object
          additionalProperties: &reasons {type: array, items: {$ref: "#/components/schemas/Reason"}}
    Refusal:
      allOf: [{$ref: "#/components/schemas/Verdicts"}]
      required: [code, message]
      properties:
        code:
          enum: [invalid, tenant_needed, unauthenticated, forbidden, not_found, no_receipt, method_not_allowed,
                 conflict, too_large, refused, unproven, rate_limited, queue_full, internal, log_broken, unavailable]
        message: {type: string}
        tenants: *names
        errors:
          type: array
          items:
            type: object
            required: [code, path, message, help]
            properties:
              code: {type: string}
              path: {type: string}
              message: {type: string}
              help: {type: string}
              line: {type: [integer, "null"]}
    Job:
      type: object
      required: [id, name, tenant, person, state, stopping, detail, attempt, pool, site, why, submitted, started, ended,
                 parts, job, simulated]
      properties:
        id: {type: string}
        name: *text
        tenant: {type: string}
        person: {type: string}
        state: {$ref: "#/components/schemas/State"}
        stopping: {type: boolean}
        detail: {type: string, description: "Why it failed, was cancelled or was tried again."}
        attempt: {type: integer}
        pool: *text
        site: *text
        why: {<<: *reasons, description: "The pools that it waits for, or the better ones that it did not get."}
        submitted: {type: string, format: date-time}
        started: &time {type: [string, "null"], format: date-time}
        ended: *time
        parts: {type: array, items: {$ref: "#/components/schemas/Part"}}
        job: {$ref: "#/components/schemas/JobRequest"}
        simulated: {type: boolean}
    Part:
      type: object
      required: [name, pool, site, country, handle, phase, nodes, exit_code, gpu_hours, cost, moves]
      properties:
        name: {type: string}
        pool: {type: string}
        site: {type: string}
        country: {type: string}
        handle: {<<: *text, description: What its cluster calls it.}
        phase: {enum: [held, queued, running, succeeded, failed, preempted, cancelled, missing, null]}
        nodes: *names
        exit_code: {type: [integer, "null"]}
        gpu_hours: {type: number}
        cost: {type: string, description: "A decimal. What was booked, and once it has ended, what was used."}
        moves: {type: array, items: {type: object, required: [dataset, sites, links, done]}}
    Drains:
      type: object
      required: [drains]
      properties:
        drains:
          type: array
          items:
            type: object
            required: [kind, name, person, reason, since]
            properties:
              kind: {$ref: "#/components/schemas/Kind"}
              name: {type: string}
              person: {type: string}
              reason: {type: string}
              since: *time
    Report:
      type: object
      description: As `fabricgen agent` prints it.
      required: [version, source]
      properties: {version: *one, node: *text, cluster: *text, time: *time, gpus: {type: array}}
    Exclusions:
      type: object
      required: [excluded]
      properties:
        excluded:
          type: array
          description: An overview has the first five, and for a tenant none.
          items:
            type: object
            required: [cluster, node, pool, reason, detail, since]
            properties: {reason: {enum: [health, attestation]}, since: *time}
    Overview:
      allOf: [{$ref: "#/components/schemas/Drains"}, {$ref: "#/components/schemas/Exclusions"}]
      required: [name, spec, currency, sites, links, clusters, pools, tenants, simulated, leading, spec_error]
      properties:
        name: {type: string}
        spec: {type: string}
        currency: {type: string}
        sites: {type: object, additionalProperties: {type: object, required: [country, provider, zones, location]}}
        links: {type: object, additionalProperties: {type: object, required: [between, encrypted, gbps]}}
        clusters: {type: object, additionalProperties: {type: object, required: [site, scheduler, up, error]}}
        pools:
          type: object
          additionalProperties:
            type: object
            required: [site, gpu, size, unit, nodes, unhealthy, units, used, unfit, unattested, silent]
        tenants: {type: object, additionalProperties: {type: object, required: [weight, jobs, units]}}
        simulated: {type: boolean}
        leading: {type: boolean}
        spec_error: *text
