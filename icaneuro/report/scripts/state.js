// What the reviewer has chosen. Panels follow it, and never call each other.

const components = data.components;

const state = {
  selected: 0,
  shown: range(components.length), // the table's rows, after sorting and filtering
  threshold: null, // null shows the voxels of the thresholded file
  labels: components.map(() => []),
};

const followers = [];

// Calls `draw` now, and whenever one of the named parts of the state changes.
function follow(names, draw) {
  followers.push({ names, draw });
  draw();
}

function change(changes) {
  Object.assign(state, changes);
  for (const { names, draw } of followers) {
    if (names.some((name) => name in changes)) draw();
  }
}

const select = (selected) => change({ selected });

function review(index) {
  select(index);
  find("review").scrollIntoView();
}

function neighbour(step) {
  const { shown, selected } = state;
  if (!shown.includes(selected)) return shown[0] ?? selected;
  return shown[shown.indexOf(selected) + step] ?? selected;
}
