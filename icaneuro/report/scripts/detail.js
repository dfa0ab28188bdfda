// The selected component in words and numbers.

const FORMATS = {
  number: (value) => fixed(value),
  whole: (value) => fixed(value, 0),
  tenths: (value) => fixed(value, 1),
  text: (value) => value ?? "",
  flag: (value) => (value ? "yes" : "no"),
  percent,
  chance,
};

function peakText({ peak_x, peak_y, peak_z }) {
  return known(peak_x) ? [peak_x, peak_y, peak_z].map((value) => fixed(value, 0)).join(", ") : "";
}

function drawDetail() {
  const component = components[state.selected];
  const { verdict, network, network_match, peak_stat } = component;
  find("verdict").replaceChildren(known(verdict) ? badge(verdict) : "");
  for (const field of find("detail").querySelectorAll("[data-metric]")) {
    const value = component[field.dataset.metric];
    field.textContent = FORMATS[field.dataset.format ?? "text"](value);
    field.classList.toggle("missing", !known(value));
  }
  const peak = peakText(component);
  const facts = [
    known(network) && `${network} (match ${fixed(network_match)})`,
    peak && `peak ${data.unit} ${fixed(peak_stat, peak_stat < 2 ? 3 : 1)} at ${peak} mm`,
  ];
  find("place").textContent = facts.filter(Boolean).join(" · ");
}

function startDetail() {
  find("previous").onclick = () => select(neighbour(-1));
  find("next").onclick = () => select(neighbour(1));
  for (const cell of document.querySelectorAll(".strip [data-index]")) {
    cell.onclick = () => review(Number(cell.dataset.index));
  }
  follow(["selected"], drawDetail);
}
