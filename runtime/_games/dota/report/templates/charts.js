// The charts. An objective's mark has its tick in `meta`, and a click shows that on the map.
"use strict";

for (const [id, figure] of Object.entries(JSON.parse(byId("charts").textContent))) {
  // Only these buttons: others would offer to upload the chart.
  const buttons = [["toImage", "resetScale2d"]];
  const config = { responsive: true, displaylogo: false, modeBarButtons: buttons };
  config.toImageButtonOptions = { filename: id, scale: 2 };
  Plotly.newPlot(id, figure.data, figure.layout, config).then((chart) =>
    chart.on("plotly_click", ({ points: [point] }) => {
      if (!playback || !point.data.meta) return;
      showTick(point.data.meta[point.pointIndex]);
      byId("map").scrollIntoView();
    }),
  );
}
