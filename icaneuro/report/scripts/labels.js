// Labelling: the buttons, undoing, keeping labels across a reload, and saving and loading files.

const STORAGE_KEY = `icaneuro-labels-${data.fingerprint}`;
const earlierStates = [];

function shortLabel(labels) {
  const kind = classOf(labels);
  return kind === "noise" && !/^unclassified/i.test(labels[0]) ? labels[0] : kind;
}

function say(words, failed = false) {
  find("message").textContent = words;
  find("message").classList.toggle("failed", failed);
}

// Notebook frames and private windows may refuse storage. Labelling goes on without it.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    say("This window cannot keep labels across a reload. Save them before you close it.");
  }
}

function restore(changes) {
  change(changes);
  withStorage((storage) => storage.setItem(STORAGE_KEY, JSON.stringify(state.labels)));
}

function relabel(labels, selected = state.selected) {
  earlierStates.push({ labels: state.labels, selected: state.selected });
  say("");
  restore({ labels, selected });
}

function labelSelected(names) {
  relabel(state.labels.with(state.selected, names), names.length ? neighbour(1) : state.selected);
}

function saveLabels() {
  const href = URL.createObjectURL(
    new Blob([formatLabelFile(state.labels)], { type: "text/plain" }),
  );
  html("a", { href, download: data.label_file }).click();
  const missing = state.labels.filter((names) => names.length === 0).length;
  say(
    `Saving ${data.label_file}.${missing ? ` Components without a label (${missing}) are written as Unknown, which denoising keeps.` : ""}`,
  );
}

async function loadLabels({ target }) {
  const [file] = target.files;
  if (!file) return;
  try {
    const { labels, proven } = parseLabelFile(file.name, await file.text());
    relabel(labels);
    say(
      `Loaded ${file.name}.${proven ? "" : " It does not say which decomposition it was made for, so check that it is this one. Z undoes."}`,
    );
  } catch (error) {
    say(`${file.name} was not loaded: ${error.message}`, true);
  }
  target.value = "";
}

function drawLabels() {
  const current = state.labels[state.selected];
  for (const button of document.querySelectorAll("[data-label]")) {
    const { label, group } = button.dataset;
    button.ariaPressed = group
      ? classOf(current) === group
      : current.some((name) => name.toLowerCase() === label.toLowerCase());
  }
  const done = state.labels.filter((names) => names.length).length;
  find("progress").textContent = `${done} of ${components.length} labelled`;
  find("undo").disabled = earlierStates.length === 0;
  const { suggestion } = components[state.selected];
  if (find("suggestion"))
    find("suggestion").textContent = suggestion.length
      ? shortLabel(suggestion)
      : "none";
}

function startLabels() {
  const stored = withStorage((storage) => JSON.parse(storage.getItem(STORAGE_KEY)));
  if (stored) change({ labels: stored });
  for (const button of document.querySelectorAll("[data-label]")) {
    button.onclick = () => labelSelected([button.dataset.label]);
  }
  find("clear").onclick = () => labelSelected([]);
  find("undo").onclick = () => restore(earlierStates.pop());
  find("save").onclick = saveLabels;
  find("load").onclick = () => find("label-file").click();
  find("label-file").onchange = loadLabels;
  find("accept")?.addEventListener("click", () =>
    labelSelected(components[state.selected].suggestion),
  );
  find("accept-all")?.addEventListener("click", () => {
    relabel(
      state.labels.map((names, index) => (names.length ? names : components[index].suggestion)),
    );
  });
  follow(["labels", "selected"], drawLabels);
}
