// Which lanes the timeline has: those of one launch or of the whole run, with like cores folded.

// Times are in the view's unit: cycles for a launch, and microseconds for the whole run, whose devices' clocks differ.
// `pinned` cores come first and `revealed` ones stay in place. Neither are folded away.
var view = {
  launch: 0, whole: false, origin: 0, from: 0, to: 1, limits: [0, 1], least: 10,
  cores: [], streams: [], lanes: [], pinned: [], revealed: new Set(), unfolded: new Set(), selected: -1, finding: null,
};

const coreKey = ({ device, core }) => `${device} ${core}`;

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item); else groups.set(key, [item]);
  }
  return [...groups.values()];
}

// The rows of one pipe or stream. They are sorted only once the lane comes into view.
class Lane {
  constructor(name, device, gather) {
    Object.assign(this, { name, gather, unit: view.whole ? data.devices[device].mhz : 1 });
  }
  get all() { return this.sorted ??= this.gather().sort((a, b) => rows.start[a] - rows.start[b] || a - b); }
  get series() {
    if (this.split) return this.split;
    const lists = { critical: [] };
    for (const row of this.all) {
      const kind = kindOf(row), isSync = ["set", "wait", "barrier"].includes(kind);
      const style = has(row, UNREACHED) ? "unreached" : has(row, ENDLESS) ? "endless"
        : !isSync ? kind : rows.length[row] > 0 ? "stall" : "tick";
      (lists[style] ??= []).push(row);
      if (has(row, CRITICAL)) lists.critical.push(row);
    }
    return this.split = Object.fromEntries(Object.entries(lists).map(([style, list]) => [style, new Bars(list)]));
  }
}

// Sets the view to the chosen launch or to the whole run.
function setScope(whole) {
  const launch = data.launches[view.launch];
  Object.assign(view, { whole, pinned: [], revealed: new Set(), unfolded: new Set() });
  const isShown = (row) => whole || !has(row, UNREACHED) || launchOf(row) === view.launch;
  const isDuring = (row) => whole || launchOf(row) === view.launch
    || (rows.start[row] < launch.end && endOf(row) > launch.start);
  view.streams = data.devices.flatMap(({ streams }, device) => (whole || device === launch.device ? streams : []))
    .map((stream) => ({ stream, tasks: rowsOf(stream).filter((row) => isShown(row) && isDuring(row)) }))
    .filter(({ tasks }) => tasks.length)
    .map(({ stream, tasks }) => Object.assign(new Lane(stream.name, stream.device, () => tasks), { stream }));
  view.cores = groupBy(whole ? data.blocks : launch.blocks ?? [], coreKey).map(makeCore)
    .sort((a, b) => a.device - b.device || a.position - b.position);
  let [start, end] = [launch.start, launch.end];
  if (whole) {
    start = 0;
    end = view.streams.reduce((last, lane) => lane.all.reduce((most, row) => Math.max(most, endOf(row) / lane.unit), last), 0);
  }
  view.least = whole ? 10 / data.devices[launch.device].mhz : 10;
  const span = Math.max(end - start, view.least), hangs = whole ? data.launches.some((one) => one.hangs) : launch.hangs;
  Object.assign(view, { origin: start, limits: [start - span * 0.005, start + span * (hangs ? 1.3 : 1.01)] });
  [view.from, view.to] = view.limits;
  arrange();
}

// Two cores are alike if they ran the same instructions from the same lines. Their times may differ.
function makeCore(blocks) {
  const { device, core: name, position, kind } = blocks.sort((a, b) => a.launch - b.launch || a.number - b.number)[0];
  const core = {
    device, name, position, blocks, key: coreKey(blocks[0]),
    shape: `${device} ${kind} ${blocks.map((block) => `${block.launch}:${block.shape}`)}`,
    end: blocks.reduce((last, block) => Math.max(last, block.end), 0),
    isCritical: !view.whole && blocks.some(({ first, count }) => rows.flags.subarray(first, first + count).some((flags) => flags & CRITICAL)),
  };
  core.lanes = data.pipes[kind].map((pipe) => {
    const gather = () => blocks.flatMap(rowsOf).filter((row) => rows.pipe[row] === pipe);
    return Object.assign(new Lane(data.pipeNames[pipe], device, gather), { core, pipe });
  });
  return core;
}

// Such as "aiv0–2, aiv5".
function namesOf(cores) {
  const runs = [];
  for (const { name } of cores) {
    const index = Number(name.slice(3)), last = runs.at(-1);
    if (last?.to === index - 1) last.to = index; else runs.push({ name, from: index, to: index });
  }
  return runs.map(({ name, from, to }) => (to > from ? `${name}–${to}` : name)).join(", ");
}

// Lists the lanes from top to bottom. A heading is a lane with a `title` and no rows.
function arrange() {
  const lanes = [], several = data.devices.length > 1;
  for (const streams of groupBy(view.streams, (lane) => lane.stream.device)) {
    const { device } = streams[0].stream;
    if (several) lanes.push({ title: `device ${device}`, note: data.devices[device].chip });
    lanes.push(...streams);
  }
  const faulty = data.findings.filter(({ launch, severity }) => severity !== "note" && (view.whole || launch === view.launch));
  const wanted = new Set([...view.pinned, ...view.revealed, ...faulty.flatMap((one) => one.rows.map(ownerOf).map(coreKey))]);
  const isWanted = (core) => core.isCritical || wanted.has(core.key);
  const anchor = view.cores.find((core) => core.key === view.pinned[0]) ?? view.cores.find((core) => core.isCritical)
    ?? view.cores.reduce((last, core) => (core.end > last.end ? core : last), view.cores[0]);
  const distance = (core) => Math.abs(core.position - core.position % 3 - anchor.position + anchor.position % 3);
  const shown = [];
  for (const group of groupBy(view.cores, (core) => core.shape)) {
    const isOpen = !$("fold").checked || view.unfolded.has(group[0].shape);
    const open = group.filter((core) => isOpen || isWanted(core));
    if (!open.length) open.push(group.reduce((best, core) => (distance(core) < distance(best) ? core : best)));
    const hidden = group.filter((core) => !open.includes(core));
    for (const core of open) shown.push({ core, hidden: core === open[0] ? hidden : [], canFold: isOpen && group.length > 1 });
  }
  const rank = ({ core }) => (view.pinned.includes(core.key) ? view.pinned.indexOf(core.key) : view.pinned.length);
  shown.sort((a, b) => rank(a) - rank(b) || a.core.device - b.core.device || a.core.position - b.core.position);
  for (const { core, hidden, canFold } of shown) {
    const [first, ...more] = core.blocks;
    const blocks = view.whole ? "" : `block ${first.number}${more.length ? ` and ${number(more.length)} more` : ""}`;
    const likes = hidden.length ? `▸ ${hidden.length} more like it: ${namesOf(hidden)}` : canFold && $("fold").checked ? "▾ fold" : "";
    const device = view.whole && several ? `device ${core.device}` : "";
    lanes.push({ title: core.name, note: [device, blocks, likes].filter(Boolean).join("    "), heads: core }, ...core.lanes);
  }
  lanes.forEach((lane, position) => { lane.position = position; });
  view.lanes = lanes;
  view.shown = new Map(shown.map(({ core }) => [core.key, core]));
}

// The lane that has a row, unless that is folded away or outside the view's launch.
function laneOf(row) {
  const owner = ownerOf(row);
  if (!owner.core) return view.streams.find((lane) => lane.stream === owner && lane.all.includes(row));
  if (!view.whole && owner.launch !== view.launch) return undefined;
  return view.shown.get(coreKey(owner))?.lanes.find((lane) => lane.pipe === rows.pipe[row]);
}
