// The map: it draws the slider's frame, and any element with a `data-tick` moves the slider.
"use strict";

const byId = (id) => document.getElementById(id);
const playback = JSON.parse(byId("playback").textContent);

function showTick(tick) {
  const frame = playback.ticks.findIndex((shown) => shown >= tick);
  byId("slider").value = frame < 0 ? playback.ticks.length - 1 : frame;
  draw();
}

function placeOf(hero, frame) {
  if (hero.x[frame] === null || hero.dead[frame]) return null;
  return [hero.x[frame] * playback.unitsAStep, -hero.y[frame] * playback.unitsAStep];
}

// A death, a teleport or a gap lifts the pen.
function trailOf(hero, first, last) {
  let path = "", before = null;
  for (let frame = first; frame <= last; frame++) {
    const place = placeOf(hero, frame);
    if (place) {
      const moved = before ? Math.hypot(place[0] - before[0], place[1] - before[1]) : Infinity;
      path += (moved > playback.longestMove ? "M" : "L") + place;
    }
    before = place;
  }
  return path;
}

const isChosen = (id) => byId(`standing-${id}`)?.querySelector("input").checked ?? true;

function drawHeroes(frame) {
  const first = Math.max(0, frame - Number(byId("trail-length").value));
  const richest = Math.max(1, ...Object.values(playback.heroes).map((hero) => hero.worth[frame]));
  for (const [id, hero] of Object.entries(playback.heroes)) {
    const place = isChosen(id) && placeOf(hero, frame);
    const token = byId(`token-${id}`), row = byId(`standing-${id}`);
    token.style.display = place ? "" : "none";
    if (place) token.setAttribute("transform", `translate(${place})`);
    byId(`trail-${id}`).setAttribute("d", isChosen(id) ? trailOf(hero, first, frame) : "");
    row.classList.toggle("dead", Boolean(hero.dead[frame]));
    row.querySelector(".level").textContent = hero.level[frame] ?? "-";
    row.querySelector(".worth").textContent = hero.worth[frame]?.toLocaleString("en") ?? "-";
    row.style.setProperty("--share", `${(100 * hero.worth[frame]) / richest}%`);
  }
}

function drawMarks(tick) {
  for (const mark of document.querySelectorAll(".mark")) {
    const { start, end, player } = mark.dataset;
    mark.style.display = tick >= Number(start) && isChosen(player) ? "" : "none";
    mark.classList.toggle("past", end !== undefined && tick >= Number(end));
  }
  for (const layer of ["wards", "deaths", "past"]) {
    byId("field").classList.toggle(`without-${layer}`, !byId(`show-${layer}`).checked);
  }
}

function drawLatest(tick) {
  const rows = [...document.querySelectorAll("#timeline [data-start]")];
  const latest = rows.filter((row) => Number(row.dataset.start) <= tick).slice(-4).reverse();
  byId("latest").replaceChildren(...latest.map((row) => row.cloneNode(true)));
}

function draw() {
  const frame = Number(byId("slider").value);
  byId("clock").value = playback.clocks[frame];
  byId("slider").setAttribute("aria-valuetext", playback.clocks[frame]);
  byId("lost").setAttribute("visibility", playback.lost.includes(frame) ? "visible" : "hidden");
  drawHeroes(frame);
  drawMarks(playback.ticks[frame]);
  drawLatest(playback.ticks[frame]);
}

function toggleZoom({ clientX, clientY }) {
  const field = byId("field");
  const point = new DOMPoint(clientX, clientY).matrixTransform(field.getScreenCTM().inverse());
  const edge = Number(field.dataset.edge);
  const half = field.classList.toggle("zoomed") ? edge / 4 : edge;
  const corner = [point.x, point.y].map((at) => Math.max(-edge, Math.min(at - half, edge - 2 * half)));
  field.setAttribute("viewBox", [...corner, 2 * half, 2 * half].join(" "));
}

let timer = null;

function setPlaying(isPlaying) {
  clearInterval(timer);
  timer = isPlaying ? setInterval(advance, 1000 / byId("speed").value) : null;
  byId("play").textContent = isPlaying ? "Pause" : "Play";
}

const isAtEnd = () => byId("slider").value === byId("slider").max;

function advance() {
  byId("slider").stepUp();
  draw();
  if (isAtEnd()) setPlaying(false);
}

if (playback) {
  byId("map").addEventListener("input", draw);
  byId("field").addEventListener("click", toggleZoom);
  byId("speed").addEventListener("change", () => setPlaying(timer !== null));
  byId("play").addEventListener("click", () => {
    if (timer === null && isAtEnd()) showTick(0);
    setPlaying(timer === null);
  });
  document.addEventListener("click", ({ target }) => {
    if (target.dataset.tick) showTick(Number(target.dataset.tick));
  });
  showTick(playback.openingTick);
}
