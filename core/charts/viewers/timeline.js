// This sentence's distance or agreement by layer, drawn over the layer slider.

const THUMB = 8; // how far the middle of the slider's thumb stays from its ends

class Timeline {
  constructor(root, { panels: [, ...others], layers, measure }, onPick) {
    Object.assign(this, { others, layers });
    this.svg = root.querySelector(".curves");
    const readout = root.querySelector(".readout");
    this.svg.toggleAttribute("hidden", !others.length);
    readout.hidden = !others.length;
    readout.replaceChildren();
    addHtml(readout, "span", "heading", measure);
    this.cells = others.map(({ title, colour }) => {
      const name = addHtml(readout, "span");
      addHtml(name, "span", "swatch").style.setProperty("--tone", colour);
      name.append(title);
      return [addHtml(readout, "b", "distance"), addHtml(readout, "span", "edits-count")];
    });
    this.svg.onclick = ({ clientX }) => {
      const { left, width } = this.svg.getBoundingClientRect();
      const at = ((clientX - left) * this.svg.clientWidth) / width; // a presenting page is zoomed
      const share = Math.min(1, Math.max(0, (at - THUMB) / (this.svg.clientWidth - 2 * THUMB)));
      onPick(Math.round(share * (layers.length - 1)));
    };
  }

  draw(index) {
    const { svg, others } = this;
    svg.replaceChildren();
    if (!others.length) return;
    // The readout comes first, as the curves get the width that it leaves.
    others.forEach(({ readings }, number) => {
      this.cells[number].forEach((cell, part) => (cell.textContent = readings[index][part]));
    });
    const { clientWidth: width, clientHeight: height } = svg;
    const values = others.flatMap(({ curve }) => curve).filter((value) => value !== null);
    if (!values.length) return;
    const low = Math.floor(10 * Math.min(...values)) / 10;
    const high = Math.max(Math.ceil(10 * Math.max(...values)) / 10, low + 0.1);
    const x = (i) => THUMB + (i * (width - 2 * THUMB)) / Math.max(1, this.layers.length - 1);
    const y = (value) => 6 + ((high - value) / (high - low)) * (height - 10);
    for (const tick of [low, high]) {
      addSvg(svg, "path", { class: "grid", d: `M${THUMB},${y(tick)}H${width - THUMB}` });
      addSvg(svg, "text", { x: 2, y: y(tick) + 4, "text-anchor": "end" }, tick.toFixed(1));
    }
    addSvg(svg, "path", { class: "cursor", d: `M${x(index)},0V${height + 8}` });
    for (const { curve, colour } of others) {
      // A layer at which no edge counts has no agreement, and leaves a gap.
      const d = curve.map((value, i) => (value === null ? "" : `${(curve[i - 1] ?? null) === null ? "M" : "L"}${x(i)},${y(value)}`)).join("");
      addSvg(svg, "path", { d, fill: "none", stroke: colour, "stroke-width": 1.8 });
      if (curve[index] !== null) addSvg(svg, "circle", { cx: x(index), cy: y(curve[index]), r: 3.5, fill: colour });
    }
  }
}
