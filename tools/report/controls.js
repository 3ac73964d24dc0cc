// What the pointer and the keyboard do.

const all = (selector) => [...document.querySelectorAll(selector)];

function show(from, to) {
  const [first, last] = view.limits, span = Math.min(Math.max(to - from, view.least), last - first);
  view.from = Math.min(Math.max((from + to - span) / 2, first), last - span);
  view.to = view.from + span;
  redraw();
}

function zoom(factor, centre) {
  const lane = view.selected >= 0 && laneOf(view.selected), at = lane ? rows.start[view.selected] / lane.unit : NaN;
  centre ??= view.from <= at && at <= view.to ? at : (view.from + view.to) / 2;
  factor = Math.max(factor, view.least / (view.to - view.from));
  show(centre - (centre - view.from) * factor, centre + (view.to - centre) * factor);
}

function pan(share) {
  const by = share * (view.to - view.from);
  show(view.from + by, view.to + by);
}

// Scrolls a box, and not the page, so that something in it is in view, or will be as soon as the box's top is.
function scrollWithin(box, node, margin) {
  const [outer, inner] = [box, node].map((one) => one.getBoundingClientRect());
  const bottom = Math.min(outer.bottom, Math.max(innerHeight, outer.top + margin + inner.height));
  if (inner.top < outer.top + 26 || inner.bottom > bottom) box.scrollTop += inner.top - outer.top - margin;
}

// Marks a source line: in the chosen launch's listing if that has it, or else among the other lines.
function showLine(site, follow) {
  const line = ["[data-view]:not([hidden])", "#other-lines"]
    .map((within) => document.querySelector(`${within} tr[data-site="${Number(site)}"]`)).find(Boolean);
  for (const old of all("tr.current")) old.classList.remove("current");
  if (!line) return;
  line.classList.add("current");
  scrollWithin(line.closest(".listing"), line, 90);
  if (!follow) return;
  line.tabIndex = -1;
  line.focus({ preventScroll: true });
  line.scrollIntoView({ block: "nearest" });
}

// Makes the panels follow a launch.
function choose(launch) {
  view.launch = launch;
  for (const panel of all("[data-view]")) panel.hidden = Number(panel.dataset.view) !== launch;
  for (const button of all("button[data-launch]")) button.setAttribute("aria-pressed", Number(button.dataset.launch) === launch);
  for (const point of all("[data-point]")) {
    if (point.classList.toggle("current", Number(point.dataset.point) === launch)) point.parentNode.append(point);
  }
  $("no-panel").hidden = all("[data-view]:not([hidden])").length > 0;
  $("no-panel").firstChild.textContent = `No panels for launch ${launch}, ${data.launches[launch].kernel}`;
  const listed = document.querySelector(".launches [aria-pressed=true]");
  if (listed) scrollWithin(listed.closest(".launches"), listed, 52);
  showLine(document.querySelector("[data-view]:not([hidden]) [data-costliest] a")?.dataset.go, false);
}

function showScope(whole) {
  Object.assign(view, { selected: -1, finding: null });
  setScope(whole);
  $("zoom-run").setAttribute("aria-pressed", whole);
  $("zoom-launch").setAttribute("aria-pressed", !whole);
  describe(-1);
  scroller.scrollTop = 0;
  draw();
}

function showLaunch(launch) {
  choose(launch);
  showScope(false);
}

function select(row) {
  const launch = launchOf(row);
  if (launch !== undefined && launch !== view.launch) {
    if (view.whole) choose(launch); else showLaunch(launch);
  }
  view.selected = row;
  describe(row);
  showLine(data.sites[rows.site[row]].lines[0]?.[0], false);
  redraw();
}

// Selects a row, and unfolds, scrolls and pans until it is in view.
function goTo(row) {
  if (!laneOf(row)) {
    for (const key of [...view.shown.keys(), coreKey(ownerOf(row))]) view.revealed.add(key);
    arrange();
  }
  const height = resize(), lane = laneOf(row), top = lane.position * LANE;
  scroller.scrollTop = Math.max(Math.min(scroller.scrollTop, top - LANE), top + AXIS + LANE - height);
  const [start, end] = [rows.start[row] / lane.unit, endOf(row) / lane.unit], span = view.to - view.from;
  if (end < view.from || start > view.to) show(start - span / 2, start + span / 2);
  select(row);
}

function showFinding(finding) {
  showLaunch(finding.launch);
  const marked = finding.rows;
  if (marked.length) {
    Object.assign(view, { finding, pinned: [...new Set(marked.map((row) => coreKey(ownerOf(row))))] });
    arrange();
    const from = Math.min(...marked.map((row) => rows.start[row])), to = Math.max(...marked.map(endOf));
    const margin = Math.max(to - from, 300);
    show(from - margin, to + margin);
    goTo(finding.kind === "deadlock" ? marked[0] : marked.at(-1));
  } else {
    $("detail").replaceChildren(`This ${finding.kind} finding is about the launch as a whole, so no instruction is marked.`);
  }
  canvas.focus({ preventScroll: true });
  $("timeline").scrollIntoView({ block: "nearest" });
}

function toggleLikes(core) {
  if (!view.unfolded.delete(core.shape)) view.unfolded.add(core.shape);
  refold();
}

function refold() {
  const owner = view.selected >= 0 ? ownerOf(view.selected) : {};
  view.revealed = new Set(owner.core ? [coreKey(owner)] : []);
  arrange();
  redraw();
}

// A set has no length, so it wins over a wide bar beside it; the tail of the selected wait's arrow wins over all.
function pick(x, y) {
  const lane = y > AXIS && view.lanes[Math.floor((y - AXIS + scroller.scrollTop) / LANE)];
  if (lane?.heads) toggleLikes(lane.heads);
  if (!lane || lane.title || x < GUTTER) return;
  const tail = view.selected >= 0 ? setOf(view.selected) : -1;
  if (tail >= 0 && laneOf(tail) === lane && Math.abs(boxOf(tail).right - x) <= 5) return select(tail);
  const [from, to] = [x - 3, x + 3].map((at) => timeAt(at) * lane.unit);
  const near = Object.entries(lane.series)
    .flatMap(([style, bars]) => (style === "endless" ? bars.members : bars.members.slice(...bars.between(from, to))));
  const scored = near.map((row) => {
    const { left, right } = boxOf(row, lane), distance = Math.max(left - x, x - right, 0);
    const handicap = right - left > 8 ? 3.5 : rows.length[row] > 0 || kindOf(row) === "set" ? 0 : 1;
    return { row, distance, score: distance + handicap };
  }).filter(({ distance }) => distance <= 3.001);
  if (scored.length) select(scored.reduce((best, one) => (one.score < best.score ? one : best)).row);
}

// The arrow keys: along a lane, or to the nearest row of the next lane that has any. At first, the earliest in view.
function move(along, across) {
  const lane = view.selected >= 0 && laneOf(view.selected);
  if (lane && along) {
    return goTo(lane.all[Math.min(Math.max(lane.all.indexOf(view.selected) + along, 0), lane.all.length - 1)]);
  }
  const time = lane ? rows.start[view.selected] / lane.unit : view.from;
  const others = !lane ? view.lanes : across > 0 ? view.lanes.slice(lane.position + 1) : view.lanes.slice(0, lane.position).reverse();
  const next = others.find((one) => one.all?.length);
  if (!next) return;
  const distance = (row) => Math.max(rows.start[row] / next.unit - time, time - endOf(row) / next.unit, 0);
  goTo(next.all.reduce((best, row) => (distance(row) < distance(best) ? row : best)));
}

function enter() {
  const row = view.selected;
  if (row < 0) return move(0, 1);
  if (kindOf(row) === "launch") return showLaunch(launchOf(row));
  const other = setOf(row) >= 0 ? setOf(row) : waitOf(row);
  if (other >= 0) goTo(other);
}

function listenToPointer() {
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
  canvas.addEventListener("wheel", (event) => {
    if (event.ctrlKey || event.metaKey) zoom(Math.exp(event.deltaY / 200), timeAt(event.offsetX));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX / plotWidth());
    else return;
    event.preventDefault();
  }, { passive: false });
}

function listenToControls() {
  const zoomIn = () => zoom(0.5), zoomOut = () => zoom(2);
  const anywhere = { "+": zoomIn, "=": zoomIn, "-": zoomOut };
  const onCanvas = {
    w: zoomIn, s: zoomOut, a: () => pan(-0.2), d: () => pan(0.2), Enter: enter,
    ArrowLeft: () => move(-1, 0), ArrowRight: () => move(1, 0), ArrowUp: () => move(0, -1), ArrowDown: () => move(0, 1),
    Home: () => move(-Infinity, 0), End: () => move(Infinity, 0),
    f: () => { const core = view.selected >= 0 && laneOf(view.selected)?.core; if (core) toggleLikes(core); },
  };
  document.onkeydown = (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const action = anywhere[key] ?? (event.target === canvas && onCanvas[key]);
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
  [$("zoom-in").onclick, $("zoom-out").onclick] = [zoomIn, zoomOut];
  [$("zoom-launch").onclick, $("zoom-run").onclick] = [() => showScope(false), () => showScope(true)];
  $("fold").onchange = refold;
  scroller.onscroll = $("arrows").onchange = $("critical").onchange = window.onresize = redraw;
  matchMedia("(prefers-color-scheme: dark)").onchange = redraw;
}

document.onclick = (event) => {
  const target = event.target.closest("[data-go], [data-launch], [data-finding], [data-row]");
  if (!target) return;
  event.preventDefault();
  const { go, launch, finding, row } = target.dataset, owner = target.closest("[data-owner]")?.dataset.owner;
  if (go && owner && Number(owner) !== view.launch) showLaunch(Number(owner));
  if (go) return showLine(go, true);
  if (finding) return showFinding(data.findings[finding]);
  if (launch) showLaunch(Number(launch)); else goTo(Number(row));
  if (!target.isConnected) canvas.focus({ preventScroll: true });
};

if (canvas) {
  listenToPointer();
  listenToControls();
  showLaunch(data.featured);
}
