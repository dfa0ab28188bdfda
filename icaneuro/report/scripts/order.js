// The curve that the order is read from, and below it where each criterion falls.

const CRITERIA = {
  auto: "automatic",
  aic: "AIC",
  kic: "KIC",
  mdl: "MDL",
  laplace: "Laplace",
  variance: "variance",
};

function valueAxis(values, threshold, pixels) {
  const [low, high] = [Math.min(smallest(values), threshold), Math.max(largest(values), threshold)];
  if (low <= 0 || high < 10 * low) return [linear([low, high], pixels), ticks(low, high, 5)];
  const scale = linear([Math.log10(low), Math.log10(high)], pixels);
  const powers = ticks(Math.log10(low), Math.log10(high), 6, 1).map((power) =>
    Number(`1e${power}`),
  );
  const between =
    high < 100 * low ? [0.2, 0.5, 2, 5, 20, 50].filter((value) => value > low && value < high) : [];
  return [Object.assign((value) => scale(Math.log10(value)), scale), [...powers, ...between]];
}

function orderPlot(width, height) {
  const { values, threshold, quantity, choices, order, interval } = data.order;
  const criteria = Object.entries(choices);
  const last = Math.max(values.length, order, ...Object.values(choices));
  const x = linear([0, last], [72, width - 16]);
  const bottom = height - 32;
  const floor = bottom - 17 * criteria.length - 10;
  const [y, marks] = valueAxis(values, threshold, [floor - 8, 22]);
  const dot = (value, index) =>
    svg("circle", {
      cx: x(index + 1),
      cy: y(value),
      r: index < order ? 2.6 : 1.5,
      class: index < order ? "kept" : "left",
    });
  const beside = (place, level, words, style) =>
    x(place) > width - 110
      ? text(x(place) - 7, level, words, `${style} end`)
      : text(x(place) + 7, level, words, style);
  const criterion = ([name, choice], row) => {
    const level = floor + 17 * (row + 0.8);
    return [
      line(x.start, level, x.end, level, "grid"),
      text(x.start - 8, level + 3.5, CRITERIA[name] ?? name, "end"),
      svg("circle", { cx: x(choice), cy: level, r: 3.5, class: name === "auto" ? "kept" : "left" }),
      beside(choice, level + 3.5, choice, "haloed"),
    ];
  };
  return [
    rectangle(x(Math.max(interval[0] - 0.5, 0)), 4, x(interval[1] + 0.5), bottom, "interval"),
    leftAxis(x, y, marks, quantity),
    line(x.start, y(threshold), x.end, y(threshold), "threshold"),
    text(x.end, y(threshold) - 6, "noise threshold", "end haloed"),
    line(x(order), 4, x(order), floor, "chosen"),
    values.map(dot),
    beside(order, 14, `order ${order}`, "picked"),
    criteria.map(criterion),
    bottomAxis(x, bottom, ticks(0, last, width / 60, 1), "number of components"),
  ];
}
