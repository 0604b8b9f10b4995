// Zooms and pans the map, and tells the story of what is tapped.
"use strict";

const byId = (id) => document.getElementById(id);
const field = byId("field");
const EDGE = Number(field.dataset.edge), WHOLE_MAP = [0, 0, EDGE];
// Marks are drawn for this many world units a pixel, and grow no more than this on a small map.
const UNITS_A_PIXEL = 25, LARGEST_SCALE = 1.4;
const CLOSEST = EDGE / 16, TAP_PIXELS = 20, DRAG_PIXELS = 5, MOST_STORIES = 3;
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

// The centre and the half width of the ground in view.
let box = WHOLE_MAP;
const unitsAPixel = () => (2 * box[2]) / field.clientWidth;

function look([x, y, wanted]) {
  const half = clamp(wanted, CLOSEST, EDGE);
  box = [clamp(x, half - EDGE, EDGE - half), clamp(y, half - EDGE, EDGE - half), half];
  field.setAttribute("viewBox", [box[0] - half, box[1] - half, 2 * half, 2 * half].join(" "));
  field.classList.toggle("zoomed", half < EDGE);
  field.style.setProperty("--scale", Math.min(unitsAPixel() / UNITS_A_PIXEL, LARGEST_SCALE));
  field.dispatchEvent(new Event("viewchange"));
}

const zoom = (factor) => look([box[0], box[1], box[2] / factor]);
const pan = (right, down) => look([box[0] + (right * box[2]) / 4, box[1] + (down * box[2]) / 4, box[2]]);

function tell(stories) {
  const lines = stories.map((textContent) => Object.assign(document.createElement("p"), { textContent }));
  byId("told").replaceChildren(...lines);
}

// A finger is wider than a mark, so this takes the nearest ones rather than the one that was hit.
function storiesNear(x, y, reach) {
  return [...field.querySelectorAll("title")]
    .filter((title) => getComputedStyle(title.parentNode).display !== "none")
    .map((title) => {
      const { e, f } = title.parentNode.getScreenCTM();
      const isOnTag = title.parentNode.querySelector(".tag")?.matches(":hover");
      return { text: title.textContent, distance: isOnTag ? 0 : Math.hypot(e - x, f - y) };
    })
    .filter(({ distance }) => distance <= reach)
    .sort((one, other) => one.distance - other.distance)
    .slice(0, MOST_STORIES)
    .map(({ text }) => text);
}

function tellOfTheMiddle() {
  const { x, y, width } = field.getBoundingClientRect();
  tell(storiesNear(x + width / 2, y + width / 2, width / 2));
}

let press = null;

field.addEventListener("pointerdown", ({ x, y, pointerId }) => {
  press = { x, y, box, pointerId, isDrag: false };
});
field.addEventListener("pointermove", ({ x, y, buttons, pointerId }) => {
  if (!buttons || press?.pointerId !== pointerId) return;
  press.isDrag ||= Math.hypot(x - press.x, y - press.y) > DRAG_PIXELS;
  if (!press.isDrag) return;
  field.setPointerCapture(pointerId);
  const [left, top, half] = press.box;
  look([left - (x - press.x) * unitsAPixel(), top - (y - press.y) * unitsAPixel(), half]);
});
field.addEventListener("click", ({ x, y }) => {
  if (!press?.isDrag) tell(storiesNear(x, y, TAP_PIXELS));
  press = null;
});
field.addEventListener("dblclick", ({ x, y }) => {
  const point = new DOMPoint(x, y).matrixTransform(field.getScreenCTM().inverse());
  look([point.x, point.y, box[2] / 2]);
});

const KEYS = {
  "+": () => zoom(2),
  "=": () => zoom(2),
  "-": () => zoom(1 / 2),
  0: () => look(WHOLE_MAP),
  ArrowLeft: () => pan(-1, 0),
  ArrowRight: () => pan(1, 0),
  ArrowUp: () => pan(0, -1),
  ArrowDown: () => pan(0, 1),
  Enter: tellOfTheMiddle,
  Escape: () => tell([]),
  " ": () => byId("play").click(),
};
field.addEventListener("keydown", (event) => {
  const isForThePage = event.key.startsWith("Arrow") && box[2] === EDGE;
  if (!KEYS[event.key] || isForThePage || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS[event.key]();
});
byId("zoom-in").addEventListener("click", KEYS["+"]);
byId("zoom-out").addEventListener("click", KEYS["-"]);
byId("zoom-reset").addEventListener("click", KEYS[0]);
addEventListener("resize", () => look(box));
