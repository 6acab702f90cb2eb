// This sentence's distance by layer, drawn over the layer slider.

const THUMB = 8; // how far the middle of the slider's thumb stays from its ends

class Timeline {
  constructor(root, { panels: [first, ...others], layers }, onPick) {
    Object.assign(this, { others, layers });
    this.svg = root.querySelector(".curves");
    const readout = root.querySelector(".readout");
    this.svg.toggleAttribute("hidden", !others.length);
    readout.hidden = !others.length;
    readout.replaceChildren();
    addHtml(readout, "span", "heading", `Normalised distance from ${first.title}`);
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
    others.forEach(({ distance, ted }, number) => {
      this.cells[number][0].textContent = distance[index].toFixed(3);
      this.cells[number][1].textContent = `${ted[index]} edit${ted[index] === 1 ? "" : "s"}`;
    });
    const { clientWidth: width, clientHeight: height } = svg;
    const values = others.flatMap((panel) => panel.distance);
    const low = Math.floor(10 * Math.min(...values)) / 10;
    const high = Math.max(Math.ceil(10 * Math.max(...values)) / 10, low + 0.1);
    const x = (i) => THUMB + (i * (width - 2 * THUMB)) / Math.max(1, this.layers.length - 1);
    const y = (value) => 6 + ((high - value) / (high - low)) * (height - 10);
    for (const tick of [low, high]) {
      addSvg(svg, "path", { class: "grid", d: `M${THUMB},${y(tick)}H${width - THUMB}` });
      addSvg(svg, "text", { x: 2, y: y(tick) + 4, "text-anchor": "end" }, tick.toFixed(1));
    }
    addSvg(svg, "path", { class: "cursor", d: `M${x(index)},0V${height + 8}` });
    for (const { distance, colour } of others) {
      const points = distance.map((value, i) => `${x(i)},${y(value)}`).join(" ");
      addSvg(svg, "polyline", { points, fill: "none", stroke: colour, "stroke-width": 1.8 });
      addSvg(svg, "circle", { cx: x(index), cy: y(distance[index]), r: 3.5, fill: colour });
    }
  }
}
