// The report's timeline. A frame's work is bounded by the canvas's size: crowded lanes are drawn a pixel at a time.
"use strict";

const LANE = 18, AXIS = 22, GUTTER = 104, MOST_ARROWS = 300, WORK = 1, CRITICAL = 2;
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const canvas = $("canvas"), scroller = $("lanes");
const number = (value) => Math.round(value).toLocaleString("en");

function column(name, Type) {
  const text = atob(data.columns[name]), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Type(bytes.buffer);
}

const rows = {
  start: column("start", Float64Array), length: column("length", Float32Array), cycles: column("cycles", Float32Array),
  lane: column("lane", Uint32Array), name: column("name", Uint32Array), site: column("site", Uint32Array),
  source: column("source", Int32Array), flags: column("flags", Uint8Array),
};
const endOf = (row) => rows.start[row] + rows.length[row];

// The first index at which `holds` is true, given that it stays true from there on.
function search(count, holds) {
  let low = 0, high = count;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle; else low = middle + 1;
  }
  return low;
}

// Rows that do not overlap, in order of time.
class Bars {
  constructor(members) {
    this.members = members.sort((a, b) => rows.start[a] - rows.start[b] || endOf(a) - endOf(b));
    this.before = new Float64Array(members.length + 1);
    members.forEach((row, i) => { this.before[i + 1] = this.before[i] + rows.length[row]; });
  }
  begunBy(time) { return search(this.members.length, (i) => rows.start[this.members[i]] > time); }
  between(from, to) { return [search(this.members.length, (i) => endOf(this.members[i]) >= from), this.begunBy(to)]; }
  busyUntil(time) {
    const count = this.begunBy(time);
    return count ? this.before[count] - Math.max(endOf(this.members[count - 1]) - time, 0) : 0;
  }
}

const lanes = [];
data.devices.forEach((device, index) => device.lanes.forEach((lane, position) => {
  lanes[lane.id] = Object.assign(lane, { device: index, position: device.streams.length + position, all: [] });
}));
rows.lane.forEach((lane, row) => lanes[lane].all.push(row));

function barsOf(lane) {
  const only = (test) => new Bars(lane.all.filter(test));
  return lane.bars ??= {
    work: only((row) => rows.flags[row] & WORK),
    critical: only((row) => rows.flags[row] & CRITICAL),
    waits: only((row) => !(rows.flags[row] & WORK) && rows.length[row] > 0),
    ticks: only((row) => !(rows.flags[row] & WORK) && rows.length[row] === 0),
  };
}

const view = { device: 0, from: 0, to: 1, launch: [0, 1], selected: -1, queued: false };
const device = () => data.devices[view.device];
const plotWidth = () => Math.max(canvas.clientWidth - GUTTER, 1);
const timeAt = (x) => view.from + (x - GUTTER) / plotWidth() * (view.to - view.from);
const yOf = (position) => AXIS + position * LANE - scroller.scrollTop;

function draw() {
  view.queued = false;
  const style = getComputedStyle(canvas), colour = (name) => style.getPropertyValue(`--${name}`);
  const full = AXIS + LANE * (device().streams.length + device().lanes.length);
  const height = Math.min(full, Math.floor(innerHeight * 0.46)), scale = devicePixelRatio;
  canvas.style.height = `${height}px`;
  $("filler").style.height = `${full - height}px`;
  const width = canvas.clientWidth, pen = canvas.getContext("2d"), pixels = plotWidth();
  [canvas.width, canvas.height] = [width * scale, height * scale];
  pen.scale(scale, scale);
  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  const perCycle = pixels / (view.to - view.from), x = (time) => GUTTER + (time - view.from) * perCycle;
  const fill = (paint, ...box) => { pen.fillStyle = paint; pen.fillRect(...box); };
  const write = (paint, ...words) => { pen.fillStyle = paint; pen.fillText(...words); };

  function bar(paint, start, end, y, thickness, label) {
    const left = Math.max(x(start), GUTTER - 2), length = Math.min(x(end), width + 2) - left;
    fill(paint, left, y, Math.max(length - (length > 4), 1), thickness);
    if (label && length > 30 && pen.measureText(label).width + 8 < length) write("#fff", label, left + 4, y + thickness / 2);
  }

  // Returns the rows in view if they are few enough to draw one by one.
  function series(bars, paint, y, thickness, labelled) {
    const [first, last] = bars.between(view.from, view.to);
    if (last - first <= pixels / 3) {
      const shown = bars.members.slice(first, last);
      for (const row of shown) bar(paint, rows.start[row], endOf(row), y, thickness, labelled && data.names[rows.name[row]]);
      return shown;
    }
    pen.fillStyle = paint;
    for (let at = 0, busy = bars.busyUntil(view.from); at < pixels; at += 2) {
      const next = bars.busyUntil(view.from + (at + 2) / perCycle), share = (next - busy) * perCycle / 2;
      pen.globalAlpha = Math.min(0.15 + 0.85 * share, 1);
      if (share > 1e-6) pen.fillRect(GUTTER + at, y, 2, thickness);
      busy = next;
    }
    pen.globalAlpha = 1;
    return [];
  }

  const visible = device().lanes.filter((lane) => yOf(lane.position) > 0 && yOf(lane.position) < height);
  const power = 10 ** Math.floor(Math.log10(110 / perCycle));
  const step = Math.max([1, 2, 5, 10].find((factor) => factor * power * perCycle >= 90) * power, 1), ticks = [];
  const origin = view.launch[0];
  for (let time = Math.ceil((view.from - origin) / step) * step; time < view.to - origin; time += step) ticks.push(time);
  for (const time of ticks) fill(colour("rule"), x(origin + time), AXIS, 1, height);
  device().streams.forEach(({ tasks }, position) => {
    let reached = -Infinity;
    for (const [start, end, name] of tasks) {
      if (end < view.from || start > view.to || x(end) < reached + 1) continue;
      bar("#56617a", start, end, yOf(position) + 2, LANE - 4, name);
      reached = x(end);
    }
  });
  const waits = [];
  for (const lane of visible) {
    const bars = barsOf(lane), y = yOf(lane.position);
    if (lane.pipe === "S") fill(colour("rule"), 0, y, width, 1);
    const stalls = series(bars.waits, "#aab2c288", y + LANE / 2 - 2, 4);
    const work = series(bars.work, data.colours[lane.pipe], y + 2, LANE - 4, true);
    const flags = series(bars.ticks, colour("quiet"), y + 5, LANE - 10);
    if ($("critical").checked) series(bars.critical, colour("ink"), y + LANE - 4, 2);
    waits.push(...[...stalls, ...work, ...flags].filter((row) => rows.source[row] >= 0));
  }

  function arrow(wait, paint) {
    const set = rows.source[wait], [x0, x1] = [x(endOf(set)), x(endOf(wait))];
    const [y0, y1] = [set, wait].map((row) => yOf(lanes[rows.lane[row]].position) + LANE / 2);
    const angle = Math.atan2(y1 - y0, x1 - x0);
    pen.strokeStyle = paint;
    pen.beginPath();
    pen.moveTo(x0, y0);
    for (const turn of [-0.5, 0.5]) {
      pen.lineTo(x1, y1);
      pen.lineTo(x1 - 5 * Math.cos(angle + turn), y1 - 5 * Math.sin(angle + turn));
    }
    pen.stroke();
  }

  function outline(row, paint) {
    const lane = lanes[rows.lane[row]];
    if (lane.device !== view.device) return;
    const left = Math.max(x(rows.start[row]), -9), right = Math.min(x(endOf(row)), width + 9);
    [pen.strokeStyle, pen.lineWidth] = [paint, 2];
    pen.strokeRect(left - 1, yOf(lane.position) + 1, right - left + 2, LANE - 2);
    pen.lineWidth = 1;
  }

  // While it is crowded, only the waits that held their pipe up get an arrow.
  const arrows = waits.length > MOST_ARROWS ? waits.filter((row) => rows.length[row] > 0) : waits;
  if ($("arrows").checked && arrows.length <= MOST_ARROWS) for (const row of arrows) arrow(row, colour("quiet"));
  for (const { severity, rows: marked } of data.findings) for (const row of marked) outline(row, colour(severity));
  if (view.selected >= 0) {
    outline(view.selected, colour("ink"));
    if (rows.source[view.selected] >= 0) arrow(view.selected, colour("ink"));
  }

  fill(colour("band"), 0, 0, GUTTER, height);
  device().streams.forEach(({ name }, position) => write(colour("ink"), name, 8, yOf(position) + LANE / 2));
  for (const lane of visible) {
    if (lane.pipe === "S") write(colour("ink"), lane.core, 8, yOf(lane.position) + LANE / 2);
    write(colour("quiet"), lane.pipe, 60, yOf(lane.position) + LANE / 2);
  }
  fill(colour("band"), 0, 0, width, AXIS);
  write(colour("quiet"), "launch's cycles", 8, AXIS / 2);
  for (const time of ticks) write(colour("quiet"), number(time + 0), x(origin + time) + 3, AXIS / 2);
}

function redraw() {
  if (!view.queued) requestAnimationFrame(draw);
  view.queued = true;
}

function show(from, to, margin = 0) {
  const extra = Math.max((to - from) * margin, (10 - (to - from)) / 2, 0);
  if (to - from < 1e15) [view.from, view.to] = [from - extra, to + extra];
  redraw();
}

function zoom(factor, centre = (view.from + view.to) / 2) {
  show(centre - (centre - view.from) * factor, centre + (view.to - centre) * factor);
}

function showKernel(index) {
  for (const section of document.querySelectorAll("[data-view]")) section.hidden = section.dataset.view !== `${index}`;
}

// Marks a source line, in the kernel on show if it has that line.
function showLine(site, reveal) {
  const lines = [...document.querySelectorAll(`tr[data-site="${Number(site)}"]`)];
  const line = lines.find((one) => one.offsetParent) ?? lines[0];
  for (const old of document.querySelectorAll("tr.current")) old.classList.remove("current");
  if (!line) return;
  showKernel(line.closest("[data-view]").dataset.view);
  line.classList.add("current");
  const listing = line.closest(".listing");
  listing.scrollTop += line.getBoundingClientRect().top - listing.getBoundingClientRect().top - 90;
  if (reveal) line.scrollIntoView({ block: "nearest" });
}

function describe(name, start, cycles, where, place, code = "") {
  const [title, line, text] = ["b", "div", "code"].map((kind) => document.createElement(kind));
  [title.textContent, text.textContent] = [name, code];
  line.append(`${place}  `, text);
  const time = `${number(cycles)} cycles (${(cycles / device().mhz).toFixed(3)} µs) from cycle ${number(start - view.launch[0])}`;
  $("detail").replaceChildren(title, ` on ${where}: ${time}`, line);
}

function select(row) {
  const lane = lanes[rows.lane[row]], [site, place, code] = data.sites[rows.site[row]];
  const start = rows.flags[row] & WORK ? rows.start[row] : endOf(row) - rows.cycles[row];
  const where = `${lane.core} ${lane.pipe}${rows.flags[row] & CRITICAL ? ", on the critical path" : ""}`;
  view.selected = row;
  describe(data.names[rows.name[row]], start, rows.cycles[row], where, place, code);
  showLine(site, false);
  redraw();
}

function pick(x, y) {
  if (x < GUTTER || y < AXIS) return;
  const position = Math.floor((y - AXIS + scroller.scrollTop) / LANE), from = timeAt(x - 3), to = timeAt(x + 3);
  const time = timeAt(x), distance = (start, end) => Math.max(start - time, time - end, 0);
  const stream = device().streams[position], lane = device().lanes[position - device().streams.length];
  const task = stream?.tasks.find(([start, end]) => start <= to && from <= end);
  if (task) describe(task[2], task[0], task[1] - task[0], stream.name, task[3]);
  if (!lane) return;
  const { work, waits, ticks } = barsOf(lane);
  const near = [work, waits, ticks].flatMap((bars) => bars.members.slice(...bars.between(from, to)));
  near.sort((a, b) => distance(rows.start[a], endOf(a)) - distance(rows.start[b], endOf(b)));
  if (near.length) select(near[0]);
}

function showLaunch(button) {
  const [index, start, end, kernel, lastCore] = JSON.parse(button.dataset.launch);
  document.querySelector("button.current")?.classList.remove("current");
  button.classList.add("current");
  Object.assign(view, { device: index, launch: [start, end] });
  showKernel(kernel);
  show(start, end, 0.01);
  draw();
  const last = device().lanes.findLast((lane) => lane.core === lastCore);
  scroller.scrollTop = last ? AXIS + (last.position + 1) * LANE - canvas.clientHeight : 0;
}

function showFinding(marked) {
  const lane = lanes[rows.lane[marked[0]]], start = Math.min(...marked.map((row) => rows.start[row]));
  const owner = [...document.querySelectorAll("[data-launch]")].findLast((button) => {
    const [index, from, to] = JSON.parse(button.dataset.launch);
    return index === lane.device && from <= start && start <= to;
  });
  if (owner) showLaunch(owner);
  view.device = lane.device;
  show(start, Math.max(...marked.map(endOf)), 0.6);
  draw();
  scroller.scrollTop = (lane.position - 4) * LANE;
  select(marked[marked.length - 1]);
  $("timeline").scrollIntoView({ block: "nearest" });
}

function listen() {
  let drag = null;
  canvas.onpointerdown = (event) => {
    drag = { x: event.offsetX, y: event.offsetY, from: view.from, to: view.to, top: scroller.scrollTop };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (!drag) return;
    drag.moved ||= Math.hypot(event.offsetX - drag.x, event.offsetY - drag.y) > 3;
    if (!drag.moved) return;
    const shift = (drag.x - event.offsetX) / plotWidth() * (drag.to - drag.from);
    scroller.scrollTop = drag.top + drag.y - event.offsetY;
    show(drag.from + shift, drag.to + shift);
  };
  canvas.onpointerup = (event) => {
    if (drag && !drag.moved) pick(event.offsetX, event.offsetY);
    drag = null;
  };
  canvas.onpointercancel = () => { drag = null; };
  canvas.ondblclick = (event) => zoom(0.3, timeAt(event.offsetX));
  const pan = (share) => { const by = share * (view.to - view.from); show(view.from + by, view.to + by); };
  canvas.addEventListener("wheel", (event) => {
    if (event.ctrlKey || event.metaKey) zoom(Math.exp(event.deltaY / 200), timeAt(event.offsetX));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX / plotWidth());
    else return;
    event.preventDefault();
  }, { passive: false });
  const zoomIn = () => zoom(0.5), zoomOut = () => zoom(2), left = () => pan(-0.2), right = () => pan(0.2);
  const keys = { "+": zoomIn, "=": zoomIn, w: zoomIn, "-": zoomOut, s: zoomOut, ArrowLeft: left, a: left, ArrowRight: right, d: right };
  canvas.onkeydown = (event) => { if (!event.ctrlKey && !event.metaKey) keys[event.key]?.(); };
  [$("zoom-in").onclick, $("zoom-out").onclick] = [zoomIn, zoomOut];
  $("zoom-launch").onclick = () => show(...view.launch, 0.01);
  $("zoom-run").onclick = () => {
    show(0, device().streams.reduce((last, { tasks }) => tasks.reduce((end, task) => Math.max(end, task[1]), last), 1), 0.01);
  };
  scroller.onscroll = $("arrows").onchange = $("critical").onchange = window.onresize = redraw;
  matchMedia("(prefers-color-scheme: dark)").onchange = redraw;
  document.onclick = ({ target }) => {
    const { go, launch, finding } = target.dataset ?? {};
    if (go) showLine(go, true);
    if (launch) showLaunch(target);
    if (finding) showFinding(data.findings[finding].rows);
  };
}

for (const button of document.querySelectorAll("[data-finding]")) {
  button.hidden = !data.findings[button.dataset.finding].rows.length;
}
if (canvas) {
  listen();
  showLaunch($("featured"));
  const list = $("featured").closest(".launches");
  list.scrollTop = $("featured").getBoundingClientRect().bottom - list.getBoundingClientRect().bottom + 4;
}
