// What the page says of the selected row. Users' text only ever goes into text nodes.

function element(name, attributes, ...content) {
  const node = document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...content);
  return node;
}

function placeOf(row) {
  const owner = ownerOf(row);
  return owner.core ? `${owner.core} ${data.pipeNames[rows.pipe[row]]}` : `${owner.name} of device ${owner.device}`;
}

function linesOf(row) {
  const { lines, code } = data.sites[rows.site[row]];
  const links = lines.flatMap(([site, name], depth) => [depth ? " from " : "", element("a", { href: "#", "data-go": site }, name)]);
  return [...links, " ", element("code", {}, code)];
}

function buttonTo(row) {
  return element("button", { "data-row": row }, `${nameOf(row)} on ${placeOf(row)}`);
}

// When it ran, and why its bar's length differs from that if it does.
function timeOf(row) {
  const owner = ownerOf(row), kind = kindOf(row), bar = rows.length[row], cycles = owner.core ? rows.cycles[row] : bar;
  const microseconds = (time) => `${(time / data.devices[owner.device].mhz).toFixed(3)} µs`;
  const start = kind === "work" ? rows.start[row] : endOf(row) - cycles;
  const when = owner.core ? `cycle ${number(start - data.launches[owner.launch].start)}` : microseconds(start);
  if (has(row, UNREACHED)) return "on a card it never starts, because a launch before it never ends. The emulator went on.";
  if (has(row, ENDLESS)) {
    const hangs = data.launches[launchOf(row)].hangs;
    return `from ${when}, and ${hangs ? "it never ends" : "it had not ended when the run was interrupted"}.`;
  }
  if (kind === "mark") return `found at ${when}, between two instructions.`;
  if (!cycles) return kind === "set" ? `it fires at ${when}.` : `it passes at ${when} without waiting.`;
  const time = `${number(cycles)} cycles (${microseconds(cycles)}) from ${when}.`;
  if (kind === "launch") {
    const { start: first, end } = data.launches[launchOf(row)];
    return `${time} That is ${number(end - first)} cycles of the kernel, and before them the overhead and any wait for cores.`;
  }
  if (Math.abs(bar - cycles) < 1) return time;
  const why = kind !== "work" ? "only those in which the pipe had nothing in flight"
    : bar < cycles ? "the pipe then starts its next instruction, while this one is still in flight (dashed)"
      : "an earlier instruction was still in flight";
  return `${time} Its bar is ${number(bar)} cycles long: ${why}.`;
}

function describe(row) {
  if (row < 0) return $("detail").replaceChildren(element("span", { class: "quiet" }, $("detail").dataset.help));
  const owner = ownerOf(row), iteration = iterationOf(row), [set, wait] = [setOf(row), waitOf(row)];
  const facts = [
    placeOf(row), owner.core && view.whole && `launch ${owner.launch}`, owner.core && `block ${owner.number}`,
    iteration !== null && `iteration ${iteration}`, has(row, CRITICAL) && "on the critical path",
  ];
  const lines = [[element("b", {}, nameOf(row)), ` on ${facts.filter(Boolean).join(", ")}: ${timeOf(row)}`], linesOf(row)];
  if (has(row, CLEAN_UP)) lines.push([`This is ${data.cleanUp}`]);
  if (set >= 0) lines.push(["Waits for ", buttonTo(set), " ", ...linesOf(set)]);
  else if (has(row, ENDLESS) && kindOf(row) === "wait") lines.push(["No set ever reaches it."]);
  if (wait >= 0) lines.push(["Awaited by ", buttonTo(wait), " ", ...linesOf(wait)]);
  const finding = [view.finding, ...data.findings].find((one) => one?.rows.includes(row));
  if (finding) {
    const badge = element("span", { class: `badge ${finding.severity}` }, `${finding.severity}: ${finding.kind}`);
    const others = finding.rows.filter((other) => other !== row);
    if (others.length) for (const other of others.slice(0, 4)) lines.push([badge.cloneNode(true), " with ", buttonTo(other), " ", ...linesOf(other)]);
    else lines[0].push(" ", badge);
  }
  if (kindOf(row) === "launch" && view.whole) lines[1].push(" ", element("button", { "data-launch": launchOf(row) }, "Open this launch"));
  $("detail").replaceChildren(...lines.map((content) => element("div", {}, ...content)));
}
