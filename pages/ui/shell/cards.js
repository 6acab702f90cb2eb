// The charts on the screen are drawn first, and those further down one by one after them.
// Streamlit draws no chart that frame.css hides, which it does until its card has `data-due`.

if (!document.body.dataset.drawsInTurn) {
  const PAUSE_MS = 400;
  const waiting = () => [...document.querySelectorAll('[data-testid="stCard"]:not([data-due])')];
  let later = null;
  const next = () => {
    const [card, ...others] = waiting();
    if (card) card.dataset.due = "";
    later = others.length ? setTimeout(next, PAUSE_MS / 4) : null;
  };
  const look = () => {
    const cards = waiting();
    const onScreen = cards.filter((card) => card.getBoundingClientRect().top < innerHeight);
    for (const card of onScreen) card.dataset.due = "";
    if (cards.length > onScreen.length) later ??= setTimeout(next, PAUSE_MS);
  };
  document.body.dataset.drawsInTurn = "yes";
  for (const card of waiting()) card.dataset.due = "";
  // Looking lays the page out, so it waits for the next frame, which does that anyway.
  let frame = null;
  const soon = () => (frame ??= requestAnimationFrame(() => ((frame = null), look())));
  new MutationObserver(soon).observe(document.body, { childList: true, subtree: true });
}
