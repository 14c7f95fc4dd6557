// The overview: what is wrong, the totals, and use by site and tenant.
const order = new Intl.Collator("en", { numeric: true });
const named = (entries) =>
  Object.entries(entries).map(([name, entry]) => ({ ...entry, name })).sort((a, b) => order.compare(a.name, b.name));

function digest(overview) {
  const drained = (kind, name) => overview.drains.some((drain) => drain.kind === kind && drain.name === name);
  const pools = named(overview.pools).map((pool) => {
    const cluster = pool.name.split("/")[0];
    const closed = drained("pool", pool.name) || drained("cluster", cluster) || drained("site", pool.site);
    return { ...pool, lost: overview.clusters[cluster].up === false, drained: closed };
  });
  const sites = named(overview.sites).map((site) => {
    const own = pools.filter((pool) => pool.site === site.name), gpus = own.filter((pool) => pool.gpu);
    const trouble = ["lost", "drained"].find((kind) => own.some((pool) => pool[kind]) || (kind === "drained" && drained("site", site.name))) ?? "";
    return {
      ...site, pools: own, trouble, troubleText: own.every((pool) => pool[trouble]) ? trouble : `partly ${trouble}`,
      used: sum(gpus.map((pool) => pool.used)), size: sum(gpus.map((pool) => pool.size)),
    };
  });
  const links = named(overview.links).map((link) => ({ ...link, drained: drained("link", link.name) }));
  return { ...overview, pools, sites, links, clusters: named(overview.clusters), tenants: named(overview.tenants) };
}

function drawNotices({ spec_error, clusters, drains, excluded, pools }) {
  const unshown = excluded.length && sum(pools.map((pool) => pool.unfit + pool.unattested)) - excluded.length;
  const notice = (kind, what, why) => html("p", { class: `notice ${kind}` }, html("b", {}, what), " ", html("span", {}, why));
  show("#notices",
    spec_error && notice("bad", "A new spec was refused, and the old one stays.", spec_error),
    clusters.filter((one) => one.up === false).map((one) => notice("bad", `Cluster ${one.name} does not answer.`, one.error)),
    drains.map((one) => notice("warn", `Drained: ${one.kind} ${one.name}.`, `${one.reason} (${one.person}, ${when(one.since)})`)),
    excluded.length > 0 && html("div", { class: "notice warn" }, html("b", {}, "Jobs are kept off these nodes."),
      excluded.map((one) => html("div", {}, `${one.node} in ${one.pool}: `, html("span", {}, `${worded(one.detail)} (${when(one.since)})`))),
      unshown > 0 && html("div", {}, quiet(`And ${figure(unshown)} more, which “fabricgen nodes” lists.`))));
}

function drawTotals({ pools, clusters, tenants }) {
  const tile = (value, what) => html("div", { class: "card" }, html("b", {}, value), quiet(what));
  const jobs = (...states) => figure(sum(tenants.flatMap((tenant) => states.map((state) => tenant.jobs[state]))));
  const whole = pools.filter((pool) => pool.gpu && pool.unit === "GPU");
  const [used, size] = ["used", "size"].map((key) => figure(sum(whole.map((pool) => pool[key]))));
  show("#totals",
    whole.length > 0 && tile(`${used} / ${size}`, "whole GPUs in use"),
    tile(jobs("staging", "starting", "running"), "jobs placed"),
    tile(jobs("waiting"), "jobs waiting"),
    tile(`${clusters.filter((one) => one.up).length} / ${clusters.length}`, "clusters answer"));
}

function drawSites({ sites }, chosen, choose) {
  const count = (nodes, what) => nodes > 0 && [" ", pill("warn", `${counted(nodes, "node")} ${what}`)];
  const poolRow = (pool) => html("div", { class: "pool" },
    html("span", {}, pool.name, pool.lost && [" ", pill("lost")], pool.drained && [" ", pill("drained")],
      count(pool.unhealthy - pool.unfit - pool.unattested, "down"), count(pool.unfit, "unfit"),
      count(pool.unattested, "unattested"), count(pool.silent, "silent")),
    pool.gpu ? bar(pool.used, pool.size) : html("span", {}),
    html("span", { class: "number" }, pool.gpu
      ? [pool.lost ? "?" : figure(pool.used), quiet(` / ${counted(pool.size, pool.unit)}`)]
      : quiet(counted(pool.nodes, "CPU node"))));
  const rows = sites.filter((site) => (chosen === null ? site.pools.length : site.name === chosen)).map((site) =>
    html("div", { class: "site" },
      html("b", {}, site.name), " ", quiet([site.country, site.provider, ...site.zones].join(" · ")), site.pools.map(poolRow)));
  show("#sites", rows,
    chosen !== null && html("p", {}, html("button", { class: "word", click: () => choose(null) }, "Show every site")));
}

function drawTenants({ tenants, pools }) {
  const byName = new Map(pools.map((pool) => [pool.name, pool]));
  const all = sum(pools.map((pool) => (pool.gpu ? pool.size : 0)));
  const rows = tenants.map((tenant) => {
    const held = Object.entries(tenant.units).filter(([name, units]) => units && byName.get(name)?.gpu).sort((a, b) => b[1] - a[1]);
    const where = held.map(([name, units]) => `${counted(units, byName.get(name).unit)} in ${name}`);
    const { waiting, staging, starting, running } = tenant.jobs, total = sum(held.map(([, units]) => units));
    const cells = [tenant.weight, staging + starting + running, waiting].map(figure);
    const more = where.length > 5 && quiet(` and ${counted(where.length - 5, "more pool")}`);
    return { total, row: [html("b", {}, tenant.name), bar(total, all), ...cells, [where.slice(0, 5).join(", ") || quiet("nothing"), more]] };
  });
  const headings = ["Tenant", "Share of the fabric", "#Weight", "#Placed", "#Waiting", "Holds"];
  show("#tenants", rows.length ? table(headings, rows.sort((a, b) => b.total - a.total).map((one) => one.row)) : quiet("No tenants."));
}
