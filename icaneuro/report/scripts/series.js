// The selected component's time course, over the task and the motion, and its spectrum.

const EVENT_LANES = 6;

function eventLanes(x, top, bottom) {
  const { events } = data.series;
  const kinds = [...new Set(events.map((event) => event.trial_type))].sort();
  const lanes = kinds.length <= EVENT_LANES ? kinds : [null];
  const laneHeight = 9;
  const drawn = events.map(({ onset, duration, trial_type }) => {
    const [start, end] = [onset, onset + (duration ?? 0)].map((time) =>
      clamp(x(time), x.start, x.end),
    );
    const y = top + laneHeight * Math.max(lanes.indexOf(trial_type), 0);
    const bar = fill(
      rectangle(start, y + 2, Math.max(end, start + 1), y + laneHeight - 1, "event"),
      {},
      [tip(trial_type)],
    );
    return [rectangle(start, top, end, bottom, "block"), bar];
  });
  const names = lanes.map((kind, lane) => {
    const name = kind || "events";
    const words = name.length > 8 ? `${name.slice(0, 7)}…` : name;
    return fill(text(x.start - 4, top + laneHeight * lane + 8, words, "end tiny"), {}, [tip(name)]);
  });
  return { height: lanes.length * laneHeight, marks: [drawn, names] };
}

function traceLane(x, at, top, bottom) {
  const { name, values } = data.series.trace;
  const peak = largest(values);
  const y = linear([0, peak], [bottom, top]);
  const words = Number(peak.toPrecision(2));
  return [
    curve(values, at, y, "trace"),
    text(x.start - 4, bottom - 1, name, "end tiny"),
    text(x.start - 4, top + 7, words, "end tiny"),
  ];
}

function timeCourse(width, height) {
  const { runs, trace } = data.series;
  const { repetition_time: tr, courses } = runs[find("run-choice")?.selectedIndex ?? 0];
  const values = courses[state.selected];
  const time = (volume) => (tr ? volume * tr : volume + 1);
  const span = [time(0), time(values.length - 1)];
  const x = linear(span, [48, width - 12]);
  const at = (volume) => x(time(volume));
  const bottom = height - 32;
  const floor = trace ? bottom - 26 : bottom;
  const lanes = eventLanes(x, 2, floor);
  const limits = [smallest(values), largest(values)];
  const y = linear(limits, [floor - 3, lanes.height + 6]);
  const half = (at(1) - at(0)) / 2;
  const gap = (volume) =>
    rectangle(Math.max(at(volume) - half, x.start), y.end, at(volume) + half, floor, "gap");
  return [
    lanes.marks,
    values.flatMap((value, volume) => (known(value) ? [] : [gap(volume)])),
    leftAxis(x, y, ticks(...limits, 4), "SD"),
    curve(values, at, y, "course"),
    trace ? traceLane(x, at, floor + 4, bottom - 1) : [],
    bottomAxis(x, bottom, ticks(...span, width / 70), tr ? "time (s)" : "volume"),
  ];
}

function spectrum(width, height) {
  const { frequencies, spectra, frequency_unit } = data.series;
  const power = spectra[state.selected];
  const x = linear([0, frequencies.at(-1)], [8, width - 14]);
  const y = linear([0, largest(power)], [height - 32, 6]);
  const outline = curve(power, (index) => x(frequencies[index]), y, "course");
  const area = `${outline.getAttribute("d")}V${y.start}H${x(frequencies[0])}Z`;
  return [
    svg("path", { d: area, class: "area" }),
    outline,
    bottomAxis(
      x,
      y.start,
      ticks(0, frequencies.at(-1), width / 45),
      `frequency (${frequency_unit})`,
    ),
  ];
}

function startSeries() {
  const redraw = chart(find("time-course"), timeCourse);
  follow(["selected"], redraw);
  follow(["selected"], chart(find("spectrum"), spectrum));
  find("run-choice")?.addEventListener("change", redraw);
}
