// One Back for one click. Streamlit changes a page and its parameters in two steps, which we make one.

if (!history.joinsSteps) {
  const push = history.pushState.bind(history);
  let last = null; // the kind of step that was made last, unless the user has acted since
  for (const type of ["click", "keydown", "pointerdown", "popstate"]) addEventListener(type, () => (last = null), true);
  history.joinsSteps = true;
  history.pushState = (state, unused, address) => {
    const step = new URL(address, location).pathname === location.pathname ? "parameters" : "page";
    if (last && last !== step) history.replaceState(state, unused, address);
    else push(state, unused, address);
    last = last === "page" ? last : step;
  };
}
