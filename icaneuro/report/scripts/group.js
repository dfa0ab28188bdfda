// How a group's runs show its components.

function presenceStrip(width, height) {
  const { presence, runs, outlier } = data.subjects;
  const values = presence.map((row) => row[state.selected]);
  const x = linear([Math.min(0, smallest(values)), 1], [8, width - 14]);
  const y = linear([0, values.length - 1], [8, height - 40]);
  const dot = (value, run) =>
    known(value)
      ? mark(
          x(value),
          y(run),
          outlier[run] ? "uncertain" : "run",
          {},
          `${runs[run]}: r ${fixed(value)}`,
        )
      : [];
  return [
    values.map(dot),
    bottomAxis(x, height - 32, [0, 0.25, 0.5, 0.75, 1], "r of a run's map with the group's"),
  ];
}

function presencePlot(width, height) {
  const { presence: rows, runs } = data.subjects;
  const describe = (run, index) =>
    `${components[index].component} in ${runs[run]}: r ${fixed(rows[run][index])}`;
  const low = Math.floor(5 * Math.min(smallest(rows.flat()), 0.6)) / 5;
  return heatMap(width, height, {
    rows,
    limits: [low, 1],
    stops: BLUES,
    rowTitle: "run",
    describe,
    pick: review,
  });
}

function connectivityPlot(width, height) {
  const rows = data.subjects[find("connectivity-choice").value];
  const limit = Math.ceil(10 * Math.max(largest(rows.flat().map(Math.abs)), 0.1)) / 10;
  const describe = (row, column) =>
    `${components[row].component} and ${components[column].component}: r ${fixed(rows[row][column])}`;
  return heatMap(width, height, {
    rows,
    limits: [-limit, limit],
    stops: DIVERGING,
    rowTitle: "component",
    describe,
    pick: review,
  });
}

// The codes are whole percentages of the runs.
async function drawCoverage({ volume, surfaces }) {
  const codes = await unpack(data.subjects.coverage);
  const colours = range(101).map((share) =>
    share > 0 && share < 100 ? blend(WARM, 1 - share / 100) : null,
  );
  const pictures = surfaces.length ? surfaces : volume.stack(160, codes, 0);
  paintRow(find("coverage"), pictures, { codes, lookup: range(codes.length) }, colours);
  find("coverage-bar").style.background =
    `linear-gradient(to left, ${WARM.map((colour) => `rgb(${colour})`)})`;
}

function startGroup() {
  follow(["selected"], chart(find("presence-strip"), presenceStrip));
  chart(find("presence-plot"), presencePlot);
  find("connectivity-choice").onchange = chart(find("connectivity-plot"), connectivityPlot);
}
