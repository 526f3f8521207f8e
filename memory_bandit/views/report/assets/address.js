// The address names the step in view, so that a reload or a copied link opens the same one.

const ADDRESS_INTERVAL = 350; // ms; browsers refuse a page that rewrites its address faster

/** The step that the address names, the nearest to a turn that is not there, or else -1. */
function addressedStep() {
  const named = steps.findIndex((step) => `#${step.address}` === location.hash);
  const turn = location.hash.match(/^#(?:after-)?turn-(\d+)/)?.[1];
  if (named >= 0 || !turn) return named;
  return Math.max(
    0,
    steps.findLastIndex((step) => step.counts && step.turn <= Number(turn)),
  );
}

function setUpAddress() {
  let resting = false;
  function write() {
    const address = `#${steps[position.step].address}`;
    if (resting || address === location.hash) return;
    history.replaceState(null, "", address);
    resting = true;
    setTimeout(() => {
      resting = false;
      write();
    }, ADDRESS_INTERVAL);
  }
  const open = () => addressedStep() >= 0 && reveal(addressedStep());

  if (addressedStep() < 0) position.go(steps.findIndex((step) => step.counts));
  open();
  if (location.protocol === "about:") return; // inside a notebook, the page has no address
  position.follow(write);
  window.addEventListener("hashchange", open);
}
