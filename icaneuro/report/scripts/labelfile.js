// FIX and FSLeyes label files, and ICA-AROMA's lists. io/labels.py reads what this writes.

const FIT = "fit-";

// As in FSL, whatever is not called signal or unknown is noise.
function classOf(labels) {
  const names = labels.map((label) => label.toLowerCase());
  if (names.length === 0) return "unlabelled";
  return ["signal", "unknown"].find((name) => names.includes(name)) ?? "noise";
}

function formatLabelFile(labels) {
  const noisy = labels.map((names) => classOf(names) === "noise");
  const rows = labels.map((names, index) => {
    const tag = index === 0 ? [FIT + data.fingerprint] : [];
    return [
      index + 1,
      ...(names.length ? names : ["Unknown"]),
      ...tag,
      noisy[index] ? "True" : "False",
    ].join(", ");
  });
  const noise = range(labels.length).filter((index) => noisy[index]);
  return [data.label_folder, ...rows, `[${noise.map((index) => index + 1).join(", ")}]`, ""].join(
    "\n",
  );
}

function componentIndex(word) {
  if (!/^\d+$/.test(word))
    throw new Error(
      `“${word.slice(0, 40)}” is not a component number. Choose a FIX, FSLeyes or ICA-AROMA label file.`,
    );
  if (word < 1 || word > components.length) {
    throw new Error(
      `it labels component ${word}, and this decomposition has 1 to ${components.length}. Choose this decomposition's file.`,
    );
  }
  return word - 1;
}

function labelsFromList(list, noise) {
  const [listed, others] = list.startsWith("[")
    ? ["Unclassified noise", "Signal"]
    : ["Movement", "Unknown"];
  return components.map((_, index) => [noise.has(index) ? listed : others]);
}

function labelsFromRows(rows, noise) {
  const labels = components.map(() => []);
  const isLabel = (word) =>
    !/^(true|false)$/i.test(word) && Number.isNaN(Number(word)) && !word.startsWith(FIT);
  for (const [number, ...words] of rows) labels[componentIndex(number)] = words.filter(isLabel);
  const torn = labels.findIndex(
    (names, index) => (classOf(names) === "noise") !== noise.has(index),
  );
  if (torn >= 0)
    throw new Error(
      `its row for component ${torn + 1} and its last line disagree on whether that is noise. Mend one of them.`,
    );
  return labels;
}

function cellsOf(row) {
  return row
    .split(/[,;\t]/)
    .map((cell) => cell.replaceAll('"', "").trim())
    .filter(Boolean);
}

// Saving stamps labels with this fingerprint, so what denoising would refuse is refused here too.
function isForeign(fingerprint, folder, rows, noise) {
  if (fingerprint) return fingerprint !== data.fingerprint;
  const named = folder
    .replace(/[\\/]+$/, "")
    .split(/[\\/]/)
    .at(-1);
  const tooFew =
    rows.length > noise.size && largest(rows.map(([number]) => Number(number))) < components.length;
  return tooFew || (named.endsWith(".ica") && named !== data.label_folder);
}

// Returns the labels, and whether the file proves that it was made for this decomposition.
function parseLabelFile(name, contents) {
  const lines = contents
    .split(/[\r\n]+/)
    .map(cellsOf)
    .filter((cells) => cells.length);
  if (lines.length === 0) throw new Error("it is empty.");
  // A bare list may have a line for each number.
  const listStart = lines.findLastIndex((cells) => /[^\d\s,[\]]/.test(cells.join(","))) + 1;
  const end = Math.min(listStart, lines.length - 1);
  const [rows, list] = [lines.slice(1, end), lines.slice(end).join(",")];
  const inside = rows
    .flat()
    .find((word) => word.startsWith(FIT))
    ?.slice(FIT.length);
  const fingerprint = inside ?? name.match(/_desc-([0-9a-f]{6,})_labels/)?.[1];
  const noise = new Set(
    list
      .split(/[\s,[\]]+/)
      .filter(Boolean)
      .map(componentIndex),
  );
  if (isForeign(fingerprint, lines[0].join(","), rows, noise)) {
    throw new Error(
      `it was made for another decomposition than this ${data.label_folder}. Load it in that one's report.`,
    );
  }
  const labels = rows.length ? labelsFromRows(rows, noise) : labelsFromList(list, noise);
  return { labels, proven: Boolean(fingerprint) };
}
