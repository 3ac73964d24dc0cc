// Drawing the lanes. A frame's work is bounded by the canvas's size: crowded lanes are drawn a pixel at a time.

const LANE = 20, AXIS = 22, GUTTER = 72, MOST_ARROWS = 300;
const canvas = $("canvas"), scroller = $("lanes");
let isQueued = false;

function plotWidth() { return Math.max(canvas.clientWidth - GUTTER, 1); }
function timeAt(x) { return view.from + (x - GUTTER) / plotWidth() * (view.to - view.from); }
function xOf(time, width = plotWidth()) { return GUTTER + (time - view.from) * width / (view.to - view.from); }
function yOf(lane) { return AXIS + lane.position * LANE - scroller.scrollTop; }

// Where a row's bar is on the canvas. One that never ends runs off a launch's view, and a little way in the run's.
function boxOf(row, lane = laneOf(row)) {
  if (!lane) return null;
  const [left, end] = [rows.start[row], endOf(row)].map((time) => xOf(time / lane.unit));
  const right = !has(row, ENDLESS) ? end : view.whole ? end + 16 : Math.max(end, canvas.clientWidth + 9);
  return { left, right, top: yOf(lane), middle: yOf(lane) + LANE / 2 };
}

function resize() {
  const full = AXIS + LANE * view.lanes.length, height = Math.min(full, Math.max(Math.floor(innerHeight * 0.5), 160));
  scroller.style.height = canvas.style.height = `${height}px`;
  $("filler").style.height = `${full - height}px`;
  return height;
}

function redraw() {
  if (!isQueued) requestAnimationFrame(draw);
  isQueued = true;
}

function draw() {
  isQueued = false;
  const style = getComputedStyle(canvas), colours = {};
  const colour = (name) => colours[name] ??= style.getPropertyValue(`--${name}`);
  const height = resize(), width = canvas.clientWidth, pixels = plotWidth(), pen = canvas.getContext("2d");
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  const font = (weight) => { pen.font = `${weight} 11px ${style.fontFamily}`; };
  font(400);
  pen.textBaseline = "middle";
  const perUnit = pixels / (view.to - view.from), x = (time) => xOf(time, pixels);
  const clip = (at) => Math.min(Math.max(at, GUTTER - 9), width + 9);
  const fill = (paint, ...box) => { pen.fillStyle = colour(paint); pen.fillRect(...box); };
  const write = (paint, ...words) => { pen.fillStyle = colour(paint); pen.fillText(...words); };
  const stroke = (paint, lineWidth, dashes, ...box) => {
    Object.assign(pen, { strokeStyle: colour(paint), lineWidth }).setLineDash(dashes);
    pen.strokeRect(...box);
    pen.setLineDash([]);
  };

  // The first of some labels that fits. Labels are written last, on the bar's colour, so that no flag crosses one.
  const labels = [];
  function label(paint, choices, left, right, y, behind) {
    const start = Math.max(left, GUTTER) + 4, room = Math.min(right, width) - start - 3;
    const words = room > 8 && choices.find((one) => pen.measureText(one).width < room);
    if (words) labels.push({ paint, words, start, y, behind });
  }

  function labelsOf(row) {
    const name = nameOf(row), kind = kindOf(row);
    if (kind === "launch") return [`${launchOf(row)}: ${name}`, `${launchOf(row)}`];
    return kind === "work" ? [name] : [name, name.split(" ")[0], { upload: "↑", download: "↓" }[kind] ?? ""];
  }

  // Returns the rows in view if they are few enough to draw one by one.
  function series(lane, bars, paint, top, thickness, ink) {
    if (!bars) return [];
    const y = yOf(lane), [first, last] = bars.between(view.from * lane.unit, view.to * lane.unit);
    if (last - first <= pixels / 3) {
      const shown = bars.members.slice(first, last);
      for (const row of shown) {
        const left = clip(x(rows.start[row] / lane.unit)), length = clip(x(endOf(row) / lane.unit)) - left;
        fill(paint, left, y + top, Math.max(length - (length > 4), 1), thickness);
        if (ink) label(ink, labelsOf(row), left, left + length, y, paint);
      }
      return shown;
    }
    pen.fillStyle = colour(paint);
    for (let at = 0, busy = bars.busyUntil(view.from * lane.unit); at < pixels; at += 2) {
      const next = bars.busyUntil((view.from + (at + 2) / perUnit) * lane.unit);
      const share = (next - busy) / lane.unit * perUnit / 2;
      pen.globalAlpha = Math.min(0.15 + 0.85 * share, 1);
      if (share > 1e-6) pen.fillRect(GUTTER + at, y + top, 2, thickness);
      busy = next;
    }
    pen.globalAlpha = 1;
    return [];
  }

  function endless(lane, row) {
    const box = boxOf(row, lane), [left, right, y] = [clip(box.left), clip(box.right), box.top];
    fill("error-tint", left, y + 2, right - left, LANE - 4);
    Object.assign(pen, { strokeStyle: colour("error"), lineWidth: 1 }).beginPath();
    const from = Math.max(clip(x(endOf(row) / lane.unit)), left);
    for (let at = right - 12; at >= from; at -= 9) {
      pen.moveTo(at - 4, y + 5);
      pen.lineTo(at, y + LANE / 2);
      pen.lineTo(at - 4, y + LANE - 5);
    }
    pen.stroke();
    label("ink", [`${labelsOf(row)[0]} never ends`, "never ends"], left, right, y, "error-tint");
  }

  function unreached(lane, row) {
    const { left, right, top } = boxOf(row, lane);
    stroke("quiet", 1, [3, 3], clip(left), top + 2.5, clip(right) - clip(left), LANE - 5);
    label("quiet", [`${labelsOf(row)[0]} never starts`, "never starts"], left + 16 * view.whole, right, top, "paper");
  }

  function arrow(wait, paint) {
    const set = setOf(wait), [source, target] = [laneOf(set), laneOf(wait)];
    if (!source || !target) return;
    const [x0, y0, x1, y1] = [[set, source], [wait, target]].flatMap(([row, lane]) => [x(endOf(row) / lane.unit), yOf(lane) + LANE / 2]);
    const angle = Math.atan2(y1 - y0, x1 - x0);
    Object.assign(pen, { strokeStyle: colour(paint), fillStyle: colour(paint), lineWidth: 1 }).beginPath();
    pen.arc(x0, y0, 2, 0, 2 * Math.PI);
    pen.fill();
    pen.moveTo(x0, y0);
    for (const turn of [-0.5, 0.5]) {
      pen.lineTo(x1, y1);
      pen.lineTo(x1 - 5 * Math.cos(angle + turn), y1 - 5 * Math.sin(angle + turn));
    }
    pen.stroke();
  }

  function outline(row, paint, margin) {
    const box = boxOf(row);
    if (!box) return;
    const left = clip(box.left);
    stroke(paint, 2, [], left - margin, box.top + 2 - margin, clip(box.right) - left + 2 * margin, LANE - 4 + 2 * margin);
  }

  const power = 10 ** Math.floor(Math.log10(110 / perUnit));
  const step = Math.max([1, 2, 5, 10, 20].find((factor) => factor * power * perUnit >= 90) * power, view.whole ? 0 : 1);
  const ticks = [];
  for (let n = Math.max(Math.ceil((view.from - view.origin) / step), 0); n * step < view.to - view.origin; n++) ticks.push(n * step);
  for (const time of ticks) fill("rule", x(view.origin + time), AXIS, 1, height);

  const scrolled = Math.floor(scroller.scrollTop / LANE), visible = view.lanes.slice(scrolled, scrolled + height / LANE + 1);
  const waits = [];
  for (const lane of visible.filter((one) => !one.title)) {
    const bars = lane.series, inView = (some) => some?.members.slice(...some.between(view.from * lane.unit, view.to * lane.unit)) ?? [];
    for (const kind of ["upload", "download", "copy"]) series(lane, bars[kind], kind, 4, LANE - 8, "ink");
    series(lane, bars.launch, "launch", 2, LANE - 4, "white");
    const drawn = [
      series(lane, bars.stall, "stall", LANE / 2 - 2, 4),
      series(lane, bars.work, lane.name, 2, LANE - 4, "white"),
      view.whole && lane.unit / perUnit > 50 ? [] : series(lane, bars.tick, "quiet", 6, LANE - 12),
      series(lane, bars.mark, "ink", 2, LANE - 4),
    ];
    if ($("critical").checked) series(lane, bars.critical, "critical", LANE - 2, 2);
    for (const row of inView(bars.unreached).slice(0, pixels)) unreached(lane, row);
    for (const row of bars.endless?.members ?? []) endless(lane, row);
    waits.push(...drawn.flat().filter((row) => rows.source[row] >= 0));
  }
  for (const lane of visible.filter((one) => one.title)) {
    fill("band", 0, yOf(lane), width, LANE);
    fill("rule", 0, yOf(lane), width, 1);
    write("quiet", lane.note, GUTTER + 4, yOf(lane) + LANE / 2 + 1);
  }

  // While it is crowded, only the waits that held their pipe up get an arrow.
  const arrows = waits.length > MOST_ARROWS / 2 ? waits.filter((row) => rows.length[row] * perUnit > 4 * laneOf(row).unit) : waits;
  if ($("arrows").checked && arrows.length <= MOST_ARROWS) for (const row of arrows) arrow(row, "arrow");
  for (const { paint, words, start, y, behind } of labels) {
    fill(behind, start, y + 6, pen.measureText(words).width, LANE - 11);
    write(paint, words, start, y + LANE / 2);
  }
  for (const { severity, rows: marked } of data.findings.toReversed()) for (const row of marked) outline(row, severity, 1);
  const lane = view.selected >= 0 && laneOf(view.selected);
  if (lane) {
    const row = view.selected, box = boxOf(row, lane), wait = setOf(row) >= 0 ? row : waitOf(row);
    const completed = clip(x((rows.start[row] + rows.cycles[row]) / lane.unit));
    if (kindOf(row) === "work" && completed > box.right + 1) {
      stroke("ink", 1, [3, 3], clip(box.right), box.top + 1.5, completed - clip(box.right), LANE - 3);
    }
    outline(row, "ink", data.findings.some((finding) => finding.rows.includes(row)) ? 3 : 1);
    if (wait >= 0) arrow(wait, "ink");
  }

  fill("band", 0, 0, GUTTER, height);
  for (const one of visible) {
    font(one.title ? 700 : 400);
    write(one.title ? "ink" : "quiet", one.title ?? one.name, one.core ? 18 : 8, yOf(one) + LANE / 2 + 1, GUTTER - 12);
  }
  font(400);
  fill("band", 0, 0, width, AXIS);
  fill("rule", 0, AXIS - 1, width, 1);
  write("quiet", view.whole ? "µs" : "cycles", 8, AXIS / 2);
  for (const time of ticks) write("quiet", time.toLocaleString("en", { maximumFractionDigits: 6 }), x(view.origin + time) + 3, AXIS / 2);
}
