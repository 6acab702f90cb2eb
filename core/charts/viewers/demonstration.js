// Users' text and the model's only ever go in through textContent.

const SETTLE_MS = 400;

export default function ({ parentElement, data, setTriggerValue }) {
  const part = (selector) => parentElement.querySelector(selector);
  const make = (tag, textContent, className = "") => Object.assign(document.createElement(tag), { textContent, className });
  const slider = part("input");
  const { doses } = data;

  const marked = (pieces, tag) =>
    pieces.flatMap(([text, changed]) => (changed ? [text.match(/^\s*/)[0], make(tag, text.trimStart())] : [text]));
  const tags = ({ language, astray, score, change, flags, alpha }) => [
    make("span", language, astray ? "alarm" : ""),
    make("span", score ? score + (alpha ? ` (${change})` : "") : "no reference, so no score"),
    ...flags.map((flag) => make("span", flag, "alarm")),
  ];

  function draw() {
    const dose = doses[slider.valueAsNumber];
    part("output").textContent = `α = ${dose.label}`;
    slider.setAttribute("aria-valuetext", dose.label);
    part(".before").replaceChildren(...marked(dose.before, "del"));
    part(".after").replaceChildren(...marked(dose.after, "ins"));
    part(".after-tags").replaceChildren(...tags(dose));
  }

  part(".source").textContent = data.source;
  part(".removed").textContent = data.removed;
  part(".before-tags").replaceChildren(...tags(doses[0]));
  part(".ticks").replaceChildren(...doses.map(({ label }) => make("span", label)));
  slider.max = doses.length - 1;
  // The server's dose counts only if it is news, not an echo of ours.
  if (data.dose !== slider.received && data.dose !== slider.told) slider.value = data.dose;
  slider.received = data.dose;
  slider.oninput = () => {
    draw();
    clearTimeout(slider.settling);
    slider.settling = setTimeout(() => {
      slider.told = slider.valueAsNumber;
      if (slider.isConnected) setTriggerValue("settled", { alpha: doses[slider.told].alpha });
    }, SETTLE_MS);
  };
  draw();
}
