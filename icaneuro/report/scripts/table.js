// The table of components, which sorts and filters. The template lays out its columns.

const VERDICT_RANK = { reliable: 0, uncertain: 1, unreliable: 2 };

const inOneHalf = ({ shown_in }) => shown_in === "first half" || shown_in === "second half";

function passes(index) {
  const component = components[index];
  const [verdict, label] = [find("verdict-filter")?.value ?? "all", find("label-filter").value];
  const verdicts = ["all", component.verdict, inOneHalf(component) && "one half"];
  const labels = [
    "all",
    classOf(state.labels[index]),
    `suggested ${classOf(component.suggestion)}`,
  ];
  return verdicts.includes(verdict) && labels.includes(label);
}

function sortValue(index, column) {
  if (column === "component") return index;
  if (column === "verdict") return VERDICT_RANK[components[index].verdict];
  if (column === "label") return state.labels[index][0];
  return components[index][column];
}

// Missing values go last, whichever way the column is sorted.
function comparison(column, direction) {
  return (first, second) => {
    const [a, b] = [sortValue(first, column), sortValue(second, column)];
    if (!known(a) || !known(b)) return known(b) - known(a);
    return direction * ((a > b) - (a < b));
  };
}

function cellContent(index, { column, format }) {
  const component = components[index];
  if (column === "component") return String(index + 1);
  if (column === "map") return html("div", { class: "thumbnail row", id: `thumbnail-${index}` });
  if (column === "peak") return peakText(component);
  if (column === "verdict")
    return [
      badge(component.verdict),
      inOneHalf(component) ? html("small", {}, `${component.shown_in} only`) : null,
    ];
  return FORMATS[format ?? "text"](component[column]);
}

function labelCell(index) {
  const [labels, { suggestion }] = [state.labels[index], components[index]];
  if (labels.length)
    return html(
      "span",
      { class: `label ${classOf(labels)}`, title: labels.join(", ") },
      shortLabel(labels),
    );
  const guess = classOf(suggestion);
  return guess === "signal" || guess === "noise"
    ? html("span", { class: "suggested" }, `${guess}?`)
    : "";
}

function scrollToRow(row) {
  const box = find("table-box");
  const heading = find("table").tHead.offsetHeight;
  box.scrollTop = clamp(
    box.scrollTop,
    row.offsetTop + 2 * row.offsetHeight - box.clientHeight,
    row.offsetTop - heading,
  );
}

function startTable() {
  const headings = [...find("table").tHead.rows[0].cells];
  const rows = components.map((_, index) => {
    const cells = headings.map((heading) =>
      html("td", { class: heading.className }, cellContent(index, heading.dataset)),
    );
    return html("tr", { onclick: () => select(index) }, cells);
  });
  let sorting = { column: "component", direction: 1 };

  function arrange() {
    const { column, direction } = sorting;
    for (const heading of headings) {
      heading.ariaSort =
        heading.dataset.column !== column ? null : direction > 0 ? "ascending" : "descending";
    }
    change({ shown: range(rows.length).filter(passes).sort(comparison(column, direction)) });
  }

  for (const heading of headings) {
    const { column, format } = heading.dataset;
    heading.querySelector("button")?.addEventListener("click", () => {
      const first = format === "number" || format === "percent" ? -1 : 1;
      sorting = { column, direction: column === sorting.column ? -sorting.direction : first };
      arrange();
    });
  }
  for (const filter of document.querySelectorAll("#verdict-filter, #label-filter")) {
    filter.onchange = () => {
      arrange();
      select(neighbour(0));
      filter.blur();
    };
  }

  follow(["shown"], () => {
    find("table").tBodies[0].append(...state.shown.map((index) => rows[index]));
    const shown = new Set(state.shown);
    rows.forEach((row, index) => (row.hidden = !shown.has(index)));
    find("no-rows").hidden = shown.size > 0;
  });
  follow(["labels"], () => {
    rows.forEach((row, index) => row.lastChild.replaceChildren(labelCell(index)));
    arrange();
  });
  follow(["selected", "shown"], () => {
    rows.forEach((row, index) => row.classList.toggle("selected", index === state.selected));
    if (!rows[state.selected].hidden) scrollToRow(rows[state.selected]);
  });
}
