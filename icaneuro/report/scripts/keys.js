// The keyboard. A key presses the button that lists it, so the page shows every key that works.

function nudgeThreshold(steps) {
  const slider = find("threshold");
  if (slider)
    change({ threshold: clamp(slider.valueAsNumber + steps * slider.step, 0, Number(slider.max)) });
}

function startKeys() {
  const actions = { "-": () => nudgeThreshold(-5), "+": () => nudgeThreshold(5) };
  actions["="] = actions["+"];
  for (const button of document.querySelectorAll("[data-keys]")) {
    for (const key of button.dataset.keys.split(" ")) actions[key] = () => button.click();
  }
  document.addEventListener("keydown", (event) => {
    const action = actions[event.key.toLowerCase()];
    const forControl = event.key.startsWith("Arrow") && event.target.matches("input, select");
    if (
      !action ||
      forControl ||
      event.defaultPrevented ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey
    )
      return;
    event.preventDefault();
    // Nothing is labelled unseen: with the map off the screen, a key only brings it back.
    const { top, bottom } = find("detail").getBoundingClientRect();
    if (top > innerHeight / 2 || bottom < innerHeight / 4) find("detail").scrollIntoView();
    else action();
  });
}
