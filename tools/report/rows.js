// The timeline's rows, as data.py packs them, and what follows from them.

const $ = (id) => document.getElementById(id);
const number = (value) => (Math.round(value) + 0).toLocaleString("en");
const CRITICAL = 1, ENDLESS = 2, UNREACHED = 4, CLEAN_UP = 8;
var data = JSON.parse($("data").textContent);

function column(name, Type) {
  const text = atob(data.columns[name]), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Type(bytes.buffer);
}

var rows = {
  start: column("start", Float64Array), length: column("length", Float64Array), cycles: column("cycles", Float32Array),
  name: column("name", Uint32Array), site: column("site", Uint32Array), source: column("source", Int32Array),
  pipe: column("pipe", Uint8Array), kind: column("kind", Uint8Array), flags: column("flags", Uint8Array),
};

function endOf(row) { return rows.start[row] + rows.length[row]; }
function kindOf(row) { return data.kinds[rows.kind[row]]; }
function nameOf(row) { return data.names[rows.name[row]][0]; }
function has(row, flag) { return (rows.flags[row] & flag) !== 0; }
function rowsOf({ first, count }) { return Array.from({ length: count }, (_, i) => first + i); }

// The first index at which `holds` is true, given that it stays true from there on.
function search(count, holds) {
  let low = 0, high = count;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle; else low = middle + 1;
  }
  return low;
}

// Blocks and streams each own a stretch of the rows, in this order.
const owners = [...data.blocks];
for (const block of data.blocks) {
  block.device = data.launches[block.launch].device;
  (data.launches[block.launch].blocks ??= []).push(block);
}
data.devices.forEach(({ streams }, device) => owners.push(...streams.map((stream) => Object.assign(stream, { device }))));

function ownerOf(row) { return owners[search(owners.length, (i) => owners[i].first > row) - 1]; }

// The number of the launch that a row is, or is part of. A copy has none.
function launchOf(row) { return kindOf(row) === "launch" ? rows.source[row] : ownerOf(row).launch; }

// The row that a wait waited for, or -1.
function setOf(row) { return kindOf(row) === "launch" ? -1 : rows.source[row]; }

// The first row that waited for this one, or -1.
function waitOf(row) {
  const { core } = ownerOf(row), wait = core ? rows.source.indexOf(row) : -1;
  return wait >= 0 && kindOf(wait) !== "launch" ? wait : -1;
}

// How many times its block had run the same operation at the same line before, as findings count it.
function iterationOf(row) {
  const { first, unbroken } = ownerOf(row), operation = data.names[rows.name[row]][1];
  if (!(row < first + unbroken)) return null;
  let count = 0;
  for (let earlier = first; earlier < row; earlier++) {
    const [, name, accesses] = data.names[rows.name[earlier]];
    if (rows.site[earlier] === rows.site[row] && name === operation) count += accesses;
  }
  return count;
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
