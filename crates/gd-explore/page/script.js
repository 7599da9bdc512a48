// Wires the controls to the address, and shows what the engine answers. It computes and draws nothing.
"use strict";

/** The settings of which each run may have its own value, with semicolons between them. */
const OF_EACH_RUN = ["method", "rate", "momentum", "batch", "decay", "start"];
/** How many milliseconds the hand must rest before the map and the diagnosis are asked for. */
const REST = 120;

const element = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const input = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (element(id));
const rounded = (/** @type {number} */ value, /** @type {number} */ digits) => Number(value.toPrecision(digits));
const clamp = (/** @type {number} */ value, /** @type {number} */ low, /** @type {number} */ high) =>
  Math.min(Math.max(value, low), high);

const log = (/** @type {(value: number) => number} */ round) => ({
  position: Math.log10,
  value: (/** @type {number} */ position) => round(10 ** position),
});
const linear = { position: Number, value: Number };
/** Each slider's position from its setting, and its setting from its position. */
const SLIDERS = {
  kappa: log((value) => rounded(value, 2)),
  rate: log((value) => rounded(value, 3)),
  momentum: linear,
  batch: linear,
  steps: log((value) => Math.round(rounded(value, 2))),
};
const FIELDS = [...Object.keys(SLIDERS), "start", "tolerance", "decay"];

const [askNow, askLater] = [window.engine.connect(), window.engine.connect()];
const opening = () => new URLSearchParams(location.hash.slice(1) || window.engine.opening);
let state = opening();
/** @type {Menu} */
let menu;
/** @type {Scene | undefined} */
let scene;
/** @type {RateMap | undefined} */
let map;
/** @type {Diagnosis | undefined} */
let diagnosis;

// ---- The state

const selected = () => Number(state.get("run") ?? 0);
const values = (/** @type {string} */ name) => (state.get(name) ?? "").split(";");
const get = (/** @type {string} */ name) => values(name)[selected()] ?? values(name)[0];

/** Changes settings: of the selected run, unless the runs share them. */
function set(/** @type {Record<string, string | number>} */ changes) {
  for (const [name, value] of Object.entries(changes)) {
    const all = OF_EACH_RUN.includes(name) ? values(name) : [""];
    all[Math.min(selected(), all.length - 1)] = String(value);
    state.set(name, all.join(";"));
  }
  refresh();
}

/** Adds or removes runs, by changing each list that has a value for every run. */
function changeRuns(/** @type {(all: string[]) => void} */ change, /** @type {number} */ run) {
  for (const name of OF_EACH_RUN.filter((name) => name === "method" || values(name).length > 1)) {
    const all = values(name);
    change(all);
    state.set(name, all.join(";"));
  }
  set({ run });
}

function visit(/** @type {URLSearchParams} */ address) {
  pause();
  state = address;
  refresh();
}

// ---- Asking

/**
 * @template Reply
 * @param {Ask} line
 * @param {Record<string, string>} extras
 * @returns {Promise<Reply | Refusal>}
 */
async function ask(line, extras) {
  try {
    return JSON.parse(new TextDecoder().decode(await line(`${state}&${new URLSearchParams(extras)}`)));
  } catch (error) {
    return { error: error instanceof Error ? error.message : String(error), setting: "" };
  }
}

/** Runs a task once at a time. Calls that come meanwhile make it run once more, so that no queue grows. */
function latest(/** @type {(isOutdated: () => boolean) => Promise<void>} */ task) {
  let [busy, wanted] = [false, false];
  return async () => {
    wanted = true;
    if (busy) return;
    busy = true;
    try {
      while (wanted) {
        wanted = false;
        await task(() => wanted);
      }
    } finally {
      busy = false;
    }
  };
}

/** The pictures' sizes, kept here because reading them would force a layout. @type {Record<string, string>} */
const sizes = {};
const shownKeys = { diagnosis: "", map: "" };
let [restTimer, isAtRest] = [0, false];

function refresh() {
  document.body.ariaBusy = "true";
  isAtRest = false;
  clearTimeout(restTimer);
  redraw();
}

const redraw = latest(async (isOutdated) => {
  const reply = await /** @type {typeof ask<Scene>} */ (ask)(askNow, { ...sizes, ground: scene?.ground ?? "" });
  showRefusal("error" in reply ? reply : undefined);
  if ("error" in reply) return;
  scene = reply;
  showScene(scene);
  element("diagnosis").classList.toggle("stale", shownKeys.diagnosis !== scene.diagnosisKey);
  element("tiles").classList.toggle("stale", shownKeys.map !== scene.mapKey);
  if (!isOutdated()) {
    state = new URLSearchParams(scene.address);
    showControls(scene);
    restTimer = window.setTimeout(() => {
      isAtRest = true;
      fillIn();
    }, REST);
    document.dispatchEvent(new Event("drawn"));
  }
  showMarker();
});

/** Brings up to date what may follow the picture: the address, the diagnosis and the map. */
const fillIn = latest(async () => {
  if (!scene || !isAtRest) return;
  const { address, diagnosisKey, mapKey } = scene;
  history.replaceState(null, "", `#${address}`);
  if (shownKeys.diagnosis !== diagnosisKey) {
    const reply = await /** @type {typeof ask<Diagnosis>} */ (ask)(askLater, { ask: "diagnosis" });
    if (scene.diagnosisKey !== diagnosisKey) return;
    showDiagnosis("error" in reply ? { lines: [reply.error], advised: null } : reply);
    shownKeys.diagnosis = diagnosisKey;
  }
  if (shownKeys.map !== mapKey && isAtRest) {
    const reply = await /** @type {typeof ask<RateMap>} */ (ask)(askLater, { ...sizes, ask: "map" });
    if ("error" in reply || scene.mapKey !== mapKey) return;
    showMap(reply);
    shownKeys.map = mapKey;
  }
  document.body.ariaBusy = isAtRest ? null : "true";
});

// ---- Showing. Only the engine's pictures go in as markup; all else is text.

function create(/** @type {string} */ tag, /** @type {(Node | string)[]} */ ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function write(/** @type {Element} */ node, /** @type {string} */ text) {
  if (node.textContent !== text) node.textContent = text;
}

function showLegend(/** @type {string} */ id, /** @type {Sample[]} */ samples) {
  const entries = samples.map(({ color, text }) => {
    const dot = Object.assign(create("span"), { className: "dot" });
    dot.style.background = color;
    return create("span", dot, text);
  });
  element(id).replaceChildren(...entries);
}

/** Shows a refusal under the field that it is about, or takes the last one away. */
function showRefusal(/** @type {Refusal | undefined} */ refusal) {
  document.body.classList.toggle("refused", Boolean(refusal));
  element("error").hidden = !refusal;
  document.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
  if (!refusal) return;
  pause();
  const name = FIELDS.includes(refusal.setting) ? refusal.setting : "formula";
  const field = input(name).parentElement?.hidden ? input("formula") : input(name);
  if (field.id === refusal.setting) {
    field.setAttribute("aria-invalid", "true");
    if (field !== document.activeElement) field.value = state.get(name) ?? "";
  }
  field.parentElement?.append(element("error"));
  write(element("error"), refusal.error);
}

function showScene(/** @type {Scene} */ { backdrop, paths, loss, data, fit, frame, update, runs, verdict, command }) {
  if (backdrop) element("backdrop").innerHTML = backdrop;
  element("overlay").innerHTML = paths;
  element("loss").innerHTML = loss;
  if (data) element("data").innerHTML = data;
  element("curves").innerHTML = fit ?? "";
  element("fit-card").hidden = !fit;
  element("paths").classList.toggle("draggable", Boolean(frame));
  element("drag-hint").hidden = !frame;

  write(element("update-title"), update.title);
  showLegend("arrows", update.arrows);
  const equations = update.lines.flatMap(([symbols, filled, result]) => [
    create("div", symbols),
    create("span", create("i", `= ${filled} = `), create("b", result)),
  ]);
  element("update").replaceChildren(...equations);
  const run = runs[selected()] ?? runs[0];
  element("verdict-dot").style.background = run.color;
  write(element("verdict-name"), run.name);
  write(element("verdict"), verdict);
  write(element("command"), command);
}

function showControls(/** @type {Scene} */ scene) {
  const problem = menu.problems.find(({ name }) => name === state.get("problem")) ?? menu.problems[0];
  input("problem").value = problem.name;
  write(element("hint"), problem.hint);
  showRuns(scene);
  element("kappa-setting").hidden = !state.has("kappa");
  element("batch-setting").hidden = !scene.rows;
  element("surface").hidden = scene.variables.length < 2;
  element("surface").ariaPressed = String(!scene.frame);
  input("formula").placeholder = scene.title;
  element("rate-setting").classList.toggle("unused", !scene.heedsRate);
  element("momentum-setting").classList.toggle("unused", !scene.heedsMomentum);

  const texts = { ...Object.fromEntries(FIELDS.map((name) => [name, get(name)])), formula: scene.formula ?? "" };
  for (const [name, text] of Object.entries(texts)) {
    if (input(name) !== document.activeElement && input(name).value !== text) input(name).value = text;
  }
  const [low, high] = [Math.min(problem.rates[0], Number(get("rate"))), Math.max(problem.rates[1], Number(get("rate")))].map(Math.log10);
  Object.assign(input("rate-slider"), { min: low.toFixed(2), max: high.toFixed(2) });
  input("steps-slider").max = String(Math.log10(scene.mostSteps));
  input("batch-slider").max = String(scene.rows ?? 1);
  for (const [name, scale] of Object.entries(SLIDERS)) {
    const [slider, value] = [input(`${name}-slider`), Number(get(name) || scene.rows)];
    if (scale.value(slider.valueAsNumber) !== value) slider.value = String(scale.position(value));
    slider.ariaValueText = String(value);
  }
  for (const name of OF_EACH_RUN.filter((name) => element(`${name}-shared`))) {
    input(`${name}-shared`).checked = values(name).length === 1;
  }

  const share = scene.stable ? (Math.log10(scene.stable.rate) - low) / (high - low) : Infinity;
  element("unstable").hidden = share > 1;
  element("unstable").style.setProperty("--share", String(clamp(share, 0, 1)));
  write(element("stable"), scene.stable?.text ?? (scene.searches ? "This method searches for its own step" : ""));

  const step = Math.min(Number(state.get("step") ?? Infinity), scene.lastStep);
  Object.assign(input("step"), { max: scene.lastStep, value: step });
  write(element("step-shown"), state.has("step") ? `step ${step}` : "all steps");
}

function showRuns(/** @type {Scene} */ { runs }) {
  const list = element("runs");
  while (list.children.length > runs.length) list.lastElementChild?.remove();
  while (list.children.length < runs.length) list.append(newRun(list.children.length));
  runs.forEach(({ name, color, status, steps }, i) => {
    const row = /** @type {HTMLElement} */ (list.children[i]);
    const [radio, method, result, , detail] = /** @type {HTMLInputElement[]} */ ([...row.children]);
    row.style.setProperty("--run", color);
    Object.assign(radio, { checked: i === selected(), ariaLabel: `${name}: ${status}, ${steps}` });
    method.value = values("method")[i];
    write(result, `${status}\n${steps}`);
    write(detail, name === method.value ? "" : name.replace(`${method.value}, `, ""));
  });
  element("controls").style.setProperty("--run", runs[selected()].color);
  element("controls").classList.toggle("single", runs.length === 1);
  element("add").hidden = runs.length >= menu.runs;
}

function newRun(/** @type {number} */ run) {
  const template = /** @type {HTMLTemplateElement} */ (element("run"));
  const row = /** @type {HTMLElement} */ (template.content.children[0].cloneNode(true));
  const [, method, , remove] = /** @type {HTMLInputElement[]} */ ([...row.children]);
  method.append(...menu.methods.map((name) => new Option(name)));
  row.onclick = ({ target }) => target !== remove && run !== selected() && set({ run });
  method.onchange = () => set({ run, method: method.value });
  remove.onclick = () => changeRuns((all) => all.splice(run, 1), Math.max(run - 1, 0));
  return row;
}

function showDiagnosis(/** @type {Diagnosis} */ reply) {
  diagnosis = reply;
  element("diagnosis").replaceChildren(...reply.lines.map((line) => create("p", line)));
  element("diagnosis").classList.remove("stale");
  element("advice").hidden = !reply.advised;
}

function showMap(/** @type {RateMap} */ reply) {
  map = reply;
  element("tiles").innerHTML = map.svg;
  element("tiles").classList.remove("stale");
  write(element("map-title"), map.title);
  showLegend("map-legend", map.legend);
  showMarker();
}

// ---- Pointing at pictures

/** Where a pointer is in a picture's frame, as shares of its width and height from the bottom left. */
function shares(/** @type {MouseEvent} */ event, /** @type {Frame} */ { corners: [from, to] }) {
  const box = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
  const place = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
  return place.map((at, i) => (at - from[i]) / (to[i] - from[i]));
}

/** Where values lie in a frame, in the same shares. */
function sharesOf(/** @type {number[]} */ point, /** @type {number[][]} */ [low, high]) {
  return point.map((value, i) => (value - low[i]) / (high[i] - low[i]));
}

/** Calls `move` while a pointer is held down on a picture, and `nudge` for the arrow keys. */
function steer(
  /** @type {string} */ id,
  /** @type {(event: PointerEvent) => void} */ move,
  /** @type {(by: number[]) => void} */ nudge,
) {
  const picture = element(id);
  picture.onpointerdown = (event) => {
    // A finger that lands on the map may only mean to scroll the page.
    if (event.button !== 0 || (id === "map" && event.pointerType === "touch")) return;
    picture.setPointerCapture(event.pointerId);
    move(event);
  };
  picture.onpointermove = (event) => picture.hasPointerCapture(event.pointerId) && move(event);
  picture.onpointerup = (event) => event.pointerType === "touch" && move(event);
  picture.onkeydown = (event) => {
    const by = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] }[event.key];
    if (!by) return;
    event.preventDefault();
    nudge(by);
  };
}

function setStart(/** @type {number[]} */ at) {
  if (!scene?.frame) return;
  const [low, high] = scene.frame.values;
  const start = scene.variables.map((_, i) => {
    // A round number, about as fine as a pixel.
    const unit = 10 ** Math.floor(Math.log10((high[i] - low[i]) / 200));
    return rounded(Math.round((low[i] + clamp(at[i], 0, 1) * (high[i] - low[i])) / unit) * unit, 14);
  });
  set({ start: start.join(",") });
}

steer(
  "paths",
  (event) => {
    if (!scene?.frame) return;
    const { frame, runs } = scene;
    const at = shares(event, frame);
    if (event.type === "pointerdown" && values("start").length > 1) {
      const distances = runs.map(({ start }) => Math.hypot(...sharesOf(start, frame.values).map((s, i) => s - at[i])));
      state.set("run", String(distances.indexOf(Math.min(...distances))));
    }
    setStart(at);
  },
  (by) => scene?.frame && setStart(sharesOf(scene.runs[selected()].start, scene.frame.values).map((s, i) => s + by[i] / 50)),
);

/** Where the selected run's η and μ lie on the map. */
function placeOnMap(/** @type {RateMap} */ { frame }) {
  const onLogScale = (/** @type {number[]} */ [rate, mu]) => [Math.log(rate), mu];
  return sharesOf(onLogScale(scene?.onMap ?? [Number(get("rate")), 0]), frame.values.map(onLogScale));
}

function cellAt(/** @type {RateMap} */ { rates, momenta }, /** @type {number[]} */ at) {
  return [rates, momenta].map(({ length }, i) => clamp(Math.floor(at[i] * length), 0, length - 1));
}

function showMarker() {
  if (!map) return;
  const [at, [from, to]] = [placeOnMap(map), map.frame.corners];
  const [left, top] = at.map((share, i) => `${100 * (from[i] + share * (to[i] - from[i]))}%`);
  Object.assign(element("marker").style, { left, top });
  element("marker").hidden = !scene?.onMap || at.some((share) => share < 0 || share > 1.02);
}

/** Takes a cell's η and μ, and the map's method too unless another run shows that already. */
function choose(/** @type {number[]} */ at) {
  if (!map) return;
  const [column, row] = cellAt(map, at);
  const other = values("method").indexOf(map.method);
  const run = get("method") === map.method || other < 0 ? selected() : other;
  set({ run, method: map.method, rate: map.rates[column], momentum: map.momenta[row] });
}

steer(
  "map",
  (event) => map && choose(shares(event, map.frame)),
  (by) => {
    if (!map) return;
    const counts = [map.rates.length, map.momenta.length];
    choose(cellAt(map, placeOnMap(map)).map((cell, i) => (cell + by[i] + 0.5) / counts[i]));
  },
);
element("map").onmousemove = (event) => {
  if (!map) return;
  const [column, row] = cellAt(map, shares(event, map.frame));
  element("map").title = `η = ${map.rates[column]}, μ = ${map.momenta[row]}: ${map.cells[row * map.rates.length + column]}`;
};

// ---- Playing

let playing = 0;

function pause() {
  cancelAnimationFrame(playing);
  playing = 0;
  write(element("play"), "Play");
}

/** Shows a step; past the last one, the whole paths. */
function goTo(/** @type {number} */ step) {
  const isOver = step >= (scene?.lastStep ?? 0);
  if (isOver) pause();
  set({ step: isOver ? "" : Math.max(step, 0) });
}

function play() {
  let [step, before] = [Number(state.get("step") ?? 0), performance.now()];
  goTo(step);
  const advance = () => {
    const [now, shown] = [performance.now(), Math.floor(step)];
    // The first steps go slowly enough to follow, and later ones ever faster.
    step += (Math.max(2.5, 0.5 * step) * Math.min(now - before, 100)) / 1000;
    before = now;
    playing = requestAnimationFrame(advance);
    if (Math.floor(step) > shown) goTo(Math.floor(step));
  };
  playing = requestAnimationFrame(advance);
  write(element("play"), "Pause");
}

element("play").onclick = () => (playing ? pause() : play());
for (const [id, to] of /** @type {[string, (step: number) => number][]} */ ([
  ["forward", (step) => (state.get("step") ? step + 1 : 0)],
  ["back", (step) => step - 1],
])) {
  element(id).onclick = () => {
    pause();
    goTo(to(Math.min(Number(state.get("step") || Infinity), scene?.lastStep ?? 0)));
  };
}
input("step").oninput = () => {
  pause();
  goTo(input("step").valueAsNumber);
};

// ---- The other controls

for (const name of FIELDS) input(name).onchange = () => set({ [name]: input(name).value.replaceAll(";", ",") });
for (const [name, scale] of Object.entries(SLIDERS)) {
  const slider = input(`${name}-slider`);
  slider.oninput = () => set({ [name]: (input(name).value = String(scale.value(slider.valueAsNumber))) });
}
for (const name of OF_EACH_RUN.filter((name) => element(`${name}-shared`))) {
  const box = input(`${name}-shared`);
  box.onchange = () => {
    state.set(name, box.checked ? get(name) : values("method").map(() => get(name)).join(";"));
    refresh();
  };
}

input("problem").onchange = () => visit(new URLSearchParams({ problem: input("problem").value }));
input("formula").oninput = () => {
  // The start is kept if it suits the new formula, and the frame is found anew.
  state.set("near", state.get("start") ?? state.get("near") ?? "");
  ["start", "x", "y", "batch", "step"].forEach((name) => state.delete(name));
  set({ problem: "formula", formula: input("formula").value });
};
element("add").onclick = () => {
  const unused = menu.methods.find((name) => !values("method").includes(name)) ?? get("method");
  const [from, run] = [selected(), values("method").length];
  changeRuns((all) => all.push(all[from]), run);
  set({ method: unused });
};
element("surface").onclick = () => set({ view: scene?.frame ? "surface" : "" });
element("zoom-in").onclick = () => set({ zoom: 0.5 });
element("zoom-out").onclick = () => set({ zoom: 2 });
element("zoom-fit").onclick = () => set({ x: "", y: "" });
element("advice").onclick = () => {
  if (!diagnosis?.advised || shownKeys.diagnosis !== scene?.diagnosisKey) return;
  const advised = new URLSearchParams(diagnosis.advised);
  OF_EACH_RUN.forEach((name) => state.set(name, advised.get(name) ?? ""));
  element("explanation").focus({ preventScroll: true });
  refresh();
};

/** Makes a button copy text, and say so for a moment. */
function copies(/** @type {string} */ id, /** @type {() => string} */ text) {
  const [button, label] = [element(id), element(id).textContent ?? ""];
  button.onclick = async () => {
    const copied = navigator.clipboard?.writeText(text()) ?? Promise.reject();
    await copied.then(() => write(button, "Copied"), () => prompt("Copy this:", text()));
    setTimeout(() => write(button, label), 1500);
  };
}
copies("copy-link", () => new URL(`#${scene?.address ?? ""}`, location.href).href);
copies("copy-command", () => scene?.command ?? "");

for (const button of document.querySelectorAll("button")) {
  const extension = button.dataset.file;
  if (!extension) continue;
  button.onclick = async () => {
    if (!scene) return;
    button.disabled = true;
    try {
      const href = URL.createObjectURL(new Blob([await askLater(`${scene.address}&ask=${extension}`)]));
      Object.assign(document.createElement("a"), { href, download: `descent.${extension}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      showRefusal({ error: String(error), setting: "" });
    }
    button.disabled = false;
  };
}

/** @type {typeof ask<Menu>} */ (ask)(askNow, { ask: "menu" }).then((reply) => {
  if ("error" in reply) return showRefusal(reply);
  menu = reply;
  element("problem").append(...menu.problems.map(({ name, title }) => new Option(title, name)));
  input("problem").value = state.get("problem") ?? "formula";
  element("gallery").hidden = !window.engine.hasGallery;
  window.onhashchange = () => visit(opening());
  // Its first call draws the page.
  const observer = new ResizeObserver((entries) => {
    for (const { target, contentRect: box } of entries) sizes[target.id] = `${Math.round(box.width)}x${Math.round(box.height)}`;
    const { fontSize } = getComputedStyle(document.documentElement);
    sizes.lettering = String(Math.round(parseFloat(fontSize) * (innerWidth < 600 ? 0.72 : 0.85)));
    refresh();
  });
  document.querySelectorAll(".picture").forEach((picture) => observer.observe(picture));
});
