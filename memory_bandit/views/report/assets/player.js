// The replay's buttons, slider and keys.

const STEP_KEYS = { ArrowLeft: -1, ArrowRight: 1 };
const LONG_STRIDE = 10;

function setUpPlayer() {
  const [slider, play, speed] = ["#slider", "#play", "#speed"].map(find);
  const last = steps.length - 1;
  let timer = null;

  function setPlaying(playing) {
    clearTimeout(timer);
    timer = playing ? setTimeout(advance, Number(speed.value)) : null;
    play.setAttribute("aria-label", playing ? "Pause" : "Play");
    play.querySelector("use").setAttribute("href", playing ? "#icon-pause" : "#icon-play");
    find("#step-title").setAttribute("aria-live", playing ? "off" : "polite");
  }
  function advance() {
    position.go(position.step + 1);
    setPlaying(position.step < last);
  }
  function toggle() {
    if (timer === null && position.step === last) position.go(0);
    setPlaying(timer === null);
  }

  position.follow((step) => {
    setPlaying(false);
    slider.value = step;
    slider.setAttribute("aria-valuetext", stepName(steps[step]));
  });
  slider.addEventListener("input", () => position.go(slider.valueAsNumber));
  play.addEventListener("click", toggle);
  find("#previous").addEventListener("click", () => position.go(position.step - 1));
  find("#next").addEventListener("click", () => position.go(position.step + 1));
  document.addEventListener("keydown", (event) => {
    if (hasOwnKeys(event.target) || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key.toLowerCase() === "k") toggle();
    if (event.key in STEP_KEYS) {
      event.preventDefault();
      position.go(position.step + STEP_KEYS[event.key] * (event.shiftKey ? LONG_STRIDE : 1));
    }
  });
}

/** The list of speeds keeps the focus after a choice, and needs only the up and down keys. */
function hasOwnKeys(element) {
  if (element.matches(".scrolls")) return element.scrollWidth > element.clientWidth;
  return element.matches("[type=search]");
}
