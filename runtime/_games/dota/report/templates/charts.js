// Draws the charts. A click shows its time on the map, and a mark has its own view in `customdata`.
"use strict";

function linkToMap(chart) {
  // Plotly reports a click at the end of a swipe too. The browser cancels a swipe's pointer.
  let pressedSecond = null;
  chart.addEventListener("pointerdown", ({ target, x, button }) => {
    const { left, width } = target.getBoundingClientRect(), [first, last] = chart.layout.xaxis.range;
    const isOnPlot = button === 0 && target.matches(".nsewdrag");
    pressedSecond = isOnPlot ? first + ((x - left) / width) * (last - first) : null;
  });
  chart.addEventListener("pointercancel", () => (pressedSecond = null));

  function follow(point) {
    if (pressedSecond === null) return;
    if (point?.customdata) goTo(point.customdata);
    else goToSecond(point?.x ?? pressedSecond);
    pressedSecond = null;
  }
  // A click near a point goes to the time in its label, and any other to the time under it.
  chart.on("plotly_click", ({ points }) => follow(points[0]));
  chart.addEventListener("click", () => follow());
}

for (const [id, figure] of Object.entries(JSON.parse(document.getElementById("charts").textContent))) {
  // Only this button: others would offer to upload the chart.
  const config = { responsive: true, displaylogo: false, modeBarButtons: [["toImage"]] };
  config.toImageButtonOptions = { filename: id, scale: 2 };
  Plotly.newPlot(id, figure.data, figure.layout, config).then((chart) => {
    if (document.getElementById("field")) linkToMap(chart);
  });
}
