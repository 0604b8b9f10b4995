// Draws the slider's frame on the map, and plays the match.
"use strict";

const playback = JSON.parse(byId("playback").textContent);
const slider = byId("slider");
const marks = [...field.querySelectorAll(".mark")];
const deathMarks = marks.filter((mark) => mark.querySelector(".tag"));
const events = [...document.querySelectorAll("#timeline [data-start]")];
const FAST = 20, LATEST_EVENTS = 4;

function placeOf(hero, frame) {
  if (frame < 0 || hero.x[frame] === null || hero.state[frame]) return null;
  return [hero.x[frame] * playback.unitsAStep, -hero.y[frame] * playback.unitsAStep];
}

// A death, a teleport or a gap is no walk.
function hasWalked(hero, frame) {
  const from = placeOf(hero, frame - 1), to = placeOf(hero, frame);
  return Boolean(from && to) && Math.hypot(to[0] - from[0], to[1] - from[1]) <= playback.longestMove;
}

function trailOf(hero, first, last) {
  let path = "";
  for (let frame = first; frame <= last; frame++) {
    const place = placeOf(hero, frame);
    if (place) path += (frame > first && hasWalked(hero, frame) ? "L" : "M") + place;
  }
  return path;
}

const isChosen = (id) => byId(`standing-${id}`)?.querySelector("input").checked ?? true;

function drawHeroes(frame, isGliding) {
  const first = Math.max(0, frame - Number(byId("trail-length").value));
  const richest = Math.max(1, ...Object.values(playback.heroes).map((hero) => hero.worth[frame]));
  for (const [id, hero] of Object.entries(playback.heroes)) {
    const place = isChosen(id) && placeOf(hero, frame);
    const token = byId(`token-${id}`), row = byId(`standing-${id}`);
    token.style.display = place ? "" : "none";
    token.classList.toggle("gliding", isGliding && hasWalked(hero, frame));
    if (place) token.style.translate = `${place[0]}px ${place[1]}px`;
    // A gliding hero has yet to reach this frame's place.
    const last = isGliding ? frame - 1 : frame;
    byId(`trail-${id}`).setAttribute("d", isChosen(id) ? trailOf(hero, first, last) : "");
    row.classList.toggle("dead", Boolean(hero.state[frame]));
    row.querySelector(".state").textContent = playback.states[hero.state[frame]];
    row.querySelector(".level").textContent = hero.level[frame] ?? "-";
    row.querySelector(".worth").textContent = hero.worth[frame]?.toLocaleString("en") ?? "-";
    row.style.setProperty("--share", `${(100 * hero.worth[frame]) / richest}%`);
  }
}

function drawMarks(frame) {
  for (const mark of marks) {
    const { start, end, player } = mark.dataset;
    mark.style.display = frame >= Number(start) && isChosen(player) ? "" : "none";
    mark.classList.toggle("past", frame >= Number(end));
  }
  for (const layer of ["wards", "deaths", "smokes", "past"]) {
    field.classList.toggle(`without-${layer}`, !byId(`show-${layer}`).checked);
  }
  deathMarks.forEach((mark, place) => {
    const isFresh = mark.style.display === "" && !mark.classList.contains("past");
    byId("feed").children[place].hidden = !(isFresh && byId("show-deaths").checked);
  });
}

let eventsSoFar = null;

function drawLatest(frame) {
  const past = events.filter((row) => Number(row.dataset.start) <= frame);
  // A link that is replaced under the pointer cannot be clicked.
  if (past.length === eventsSoFar) return;
  eventsSoFar = past.length;
  const latest = past.slice(-LATEST_EVENTS);
  byId("latest").replaceChildren(...latest.reverse().map((row) => row.cloneNode(true)));
}

function draw(isGliding = false) {
  const frame = slider.valueAsNumber;
  byId("clock").value = playback.clocks[frame];
  slider.setAttribute("aria-valuetext", playback.clocks[frame]);
  byId("lost").hidden = !playback.lost.includes(frame);
  drawHeroes(frame, isGliding);
  drawMarks(frame);
  drawLatest(frame);
  field.dispatchEvent(new Event("viewchange"));
}

// `until` is the frame at which the fight or smoke that a link led to is over.
let timer = null, until = null;

function speed() {
  const chosen = byId("speed").value, frame = slider.valueAsNumber;
  if (chosen !== "auto") return Number(chosen);
  const isInFight = playback.fights.some(([first, last]) => first <= frame && frame < last);
  return isInFight || frame < until ? 1 : FAST;
}

function pause() {
  clearTimeout(timer);
  timer = null;
  byId("play").textContent = "Play";
}

function advance() {
  const milliseconds = 1000 / speed();
  field.style.setProperty("--frame-time", `${milliseconds}ms`);
  slider.stepUp();
  timer = setTimeout(advance, milliseconds);
  if (slider.value === slider.max || slider.valueAsNumber === until) pause();
  draw(timer !== null);
}

byId("play").addEventListener("click", () => {
  if (timer !== null) {
    pause();
    draw();
    return;
  }
  if (slider.value === slider.max) slider.value = 0;
  byId("play").textContent = "Pause";
  advance();
});
slider.addEventListener("input", () => {
  until = null;
  tell([]);
});
byId("map").addEventListener("input", () => draw());
