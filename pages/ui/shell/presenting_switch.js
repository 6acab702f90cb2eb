// P starts and ends presenting. Meanwhile the arrow keys move the page's first slider.

const STEPS = { ArrowLeft: -1, ArrowRight: 1 };

function firstSlider(root) {
  for (const element of root.querySelectorAll("*")) {
    if (element.matches("input[type=range]") && element.checkVisibility()) return element;
    const inside = element.shadowRoot && firstSlider(element.shadowRoot);
    if (inside) return inside;
  }
}

function step(key) {
  const slider = firstSlider(document.querySelector('[data-testid="stMain"]'));
  if (!slider) return;
  slider.focus({ preventScroll: true });
  // Streamlit's slider listens for keys; ours are native, and take none from a script.
  if (slider.getRootNode() === document) {
    for (const type of ["keydown", "keyup"]) slider.dispatchEvent(new KeyboardEvent(type, { key, bubbles: true }));
  } else {
    slider.stepUp(STEPS[key]);
    slider.dispatchEvent(new Event("input"));
  }
}

export default function ({ parentElement, data: on, setTriggerValue }) {
  const button = parentElement.querySelector("button");
  button.textContent = on ? "Exit" : "Present";
  button.title = on ? "Escape ends it. ← and → move the slider." : "Large type and no controls. The key is P.";
  button.onclick = () => setTriggerValue("toggled", true);
  // Set on the window and not added, as this runs again with each new `data`.
  window.onkeydown = (event) => {
    const [focused] = event.composedPath();
    const typing = focused.matches?.("textarea, select, input:not([type=range], [type=checkbox])");
    if (typing || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key.toLowerCase() === "p" || (on && event.key === "Escape")) button.click();
    else if (on && STEPS[event.key] && focused.type !== "range") {
      event.preventDefault();
      step(event.key);
    }
  };
}
