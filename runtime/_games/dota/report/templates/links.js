// Follows the page's times to the map. Each is a step in the browser's history, so Back undoes it.
// A view is the `frame` to show, and may have the `box` to look at and the frame to play `until`.
"use strict";

const currentView = () => ({ frame: slider.valueAsNumber, box, until });
const remember = () => history.replaceState(currentView(), "");

function show(view) {
  pause();
  tell([]);
  slider.value = view.frame;
  until = view.until ?? null;
  look(view.box ?? WHOLE_MAP);
  draw();
}

function revealMap() {
  byId("map").querySelector(".stage").scrollIntoView();
  byId("play").focus({ preventScroll: true });
}

function goTo(view) {
  remember();
  history.pushState(view, "", `#t=${playback.clocks[view.frame]}`);
  show(view);
  revealMap();
}

function goToSecond(second) {
  const frame = playback.seconds.findIndex((shown) => shown >= Math.round(second));
  goTo({ frame: frame < 0 ? playback.seconds.length - 1 : frame });
}

// An address such as `#t=12:30` opens the map at that time.
function restore() {
  const frame = playback.clocks.findIndex((clock) => location.hash === `#t=${encodeURI(clock)}`);
  if (history.state) {
    show(history.state);
  } else if (frame >= 0) {
    show({ frame });
    revealMap();
  }
}

document.addEventListener("click", (event) => {
  const view = event.target.closest("a")?.dataset.view;
  if (!view || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  goTo(JSON.parse(view));
});

// Browsers limit how often the history may be written.
let saving = null;
field.addEventListener("viewchange", () => {
  clearTimeout(saving);
  saving = setTimeout(remember, 300);
});
addEventListener("popstate", restore);
// A browser that comes back to the page sets its boxes as they were after the scripts have run.
addEventListener("pageshow", () => setTimeout(draw));

show({ frame: playback.opening });
restore();
