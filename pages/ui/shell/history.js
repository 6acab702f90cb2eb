// One Back for one click. A page that completes its URL on arrival adds no second step.

if (!history.arrivals) {
  const push = history.pushState.bind(history);
  let arriving = false;
  for (const type of ["pointerdown", "keydown", "popstate"]) addEventListener(type, () => (arriving = false), true);
  history.arrivals = true;
  history.pushState = (state, unused, address) => {
    const samePage = new URL(address, location).pathname === location.pathname;
    if (samePage && arriving) return history.replaceState(state, unused, address);
    arriving = !samePage;
    push(state, unused, address);
  };
}
