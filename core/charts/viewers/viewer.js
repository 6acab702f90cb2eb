// The viewer's state and controls. Each change is drawn here at once; the server hears of it
// only when it has settled, to keep it in the URL.

const PLAY_MS = 450;
const SETTLE_MS = 700;

class Viewer {
  constructor(root) {
    this.root = root;
    this.part = (name) => root.querySelector(`.${name}`);
    this.part("slider").oninput = ({ target }) => this.pick(target.valueAsNumber);
    this.part("play").onclick = () => this.play(!this.playing);
    this.part("edits").onchange = ({ target }) => this.change({ edits: target.checked });
    this.part("against").onchange = ({ target }) => this.change({ script: Number(target.value) });
    for (const button of this.part("files").children) button.onclick = () => this.save(button);
    this.part("network").onload = () => this.draw();
    for (const button of this.part("layouts").children) {
      button.onclick = () => this.change({ layout: button.dataset.layout });
    }
    new ResizeObserver(() => {
      if (root.clientWidth && root.clientWidth !== this.width) requestAnimationFrame(() => this.build());
    }).observe(root);
  }

  /** Take what the server sent. Its view counts only if it is news, not an echo of ours. */
  receive({ content, view, network, file }, tell) {
    this.tell = tell;
    if (file && file.ticket === this.ticket) {
      download(file.name, Uint8Array.from(atob(file.base64), (c) => c.charCodeAt(0)));
      this.waitFor(null);
    }
    const sent = JSON.stringify(view);
    if (sent !== this.received && sent !== this.told) this.view = view;
    this.received = sent;
    const frame = this.part("network");
    if ((network ?? "") !== frame.srcdoc) frame.srcdoc = network ?? "";

    const fingerprint = JSON.stringify(content);
    if (fingerprint !== this.fingerprint) {
      Object.assign(this, { fingerprint, layers: content.layers });
      if (!this.layers.includes(this.view.layer) || this.view.script >= content.panels.length) this.view = view;
      this.part("panels").replaceChildren();
      const onHover = (panel, token) => this.hover(panel, token);
      this.panels = content.panels.map((data) => new TreePanel(this.part("panels"), data, onHover));
      this.timeline = new Timeline(this.root, content, (index) => this.pick(index));
      const [first, ...others] = content.panels;
      this.part("against").replaceChildren(...others.map(({ title }, i) => new Option(`${first.title} → ${title}`, i + 1)));
      this.built = this.hovered = null;
    }
    this.draw();
  }

  get index() {
    return this.layers.indexOf(this.view.layer);
  }

  pick(index) {
    this.play(false);
    this.change({ layer: this.layers[index] });
  }

  change(changes) {
    this.view = { ...this.view, ...changes };
    this.draw();
    clearTimeout(this.settling);
    // Only the server can make the pyvis page, so it hears of that at once.
    this.settling = setTimeout(() => {
      this.told = JSON.stringify(this.view);
      if (this.root.isConnected) this.tell("view", this.view);
    }, changes.layout === "network" ? 0 : SETTLE_MS);
  }

  play(on) {
    clearInterval(this.playing);
    const step = () => {
      if (!this.root.isConnected) return this.play(false);
      this.change({ layer: this.layers[(this.index + 1) % this.layers.length] });
    };
    this.playing = on && setInterval(step, PLAY_MS);
    setAttributes(this.part("play"), { "aria-pressed": on, "aria-label": on ? "Pause" : "Play the layers" });
  }

  build() {
    this.built = null;
    this.draw();
  }

  draw() {
    const { layout, layer, edits } = this.view;
    const network = layout === "network";
    const compared = this.panels.length > 1;
    for (const button of this.part("layouts").children) {
      button.setAttribute("aria-pressed", button.dataset.layout === layout);
    }
    Object.assign(this.part("slider"), { max: this.layers.length - 1, value: this.index });
    this.part("slider").setAttribute("aria-valuetext", `Layer ${layer}`);
    this.part("layer").textContent = `Layer ${layer}`;
    this.part("edits").checked = edits;
    this.part("switch").hidden = !compared;
    this.part("key").hidden = !(compared && edits);
    this.part("against").hidden = !(edits && this.panels.length > 2);
    this.part("against").value = this.view.script;
    this.part("panels").hidden = this.part("files").hidden = network;
    this.part("network").hidden = !network;
    this.part("hint").textContent = this.hint();
    this.timeline.draw(this.index);

    const fates = this.fates();
    if (network) {
      const update = networkUpdate(this.panels, this.index, fates, this.theme());
      this.part("network").contentWindow?.postMessage(update, "*");
    } else {
      if (this.built !== layout) {
        this.panels.forEach((panel) => panel.claimWidth(layout));
        this.panels.forEach((panel) => panel.build(layout));
      }
      this.panels.forEach((panel, number) => panel.draw(this.index, fates[number]));
      this.hover(...(this.hovered ?? [null, null]));
    }
    Object.assign(this, { built: layout, width: this.root.clientWidth });
  }

  hint() {
    if (this.view.layout === "network") return "Drag a token or the background, and scroll to zoom.";
    const split = this.panels.some(({ labels }) => labels.some((label) => SPLIT_PIECE.test(label)));
    const bytes = this.view.layout === "arcs" ? "A bracket joins" : "Raised numbers count";
    return (
      "Each token hangs from the earlier token whose state is nearest. Hover over one for its head and children." +
      (split ? ` ${bytes} the tokens that the tokenizer cut one character into.` : "")
    );
  }

  /** For each panel, what the edit script does with each token. */
  fates() {
    const [, ...others] = this.panels;
    if (!this.view.edits || !others.length) return [];
    const { partners } = this.panels[this.view.script].data;
    const inOther = ({ data }) => {
      const kept = new Set(data.partners[this.index]);
      return data.tokens.map((_, token) => (kept.has(token) ? "kept" : "inserted"));
    };
    return [partners[this.index].map((partner) => (partner < 0 ? "deleted" : "kept")), ...others.map(inOther)];
  }

  /** Light a token and, when the edit script shows, the tokens that it is kept as. */
  hover(source, token) {
    this.hovered = [source, token];
    const partners = (panel) => panel.data.partners?.[this.index];
    const first = token === null || !this.view.edits ? -1 : (partners(source)?.indexOf(token) ?? token);
    for (const panel of this.panels) {
      const partner = first < 0 ? -1 : (partners(panel)?.[first] ?? first);
      panel.light(panel === source ? token : partner < 0 ? null : partner);
    }
  }

  theme() {
    const style = getComputedStyle(this.root);
    const names = ["ink", "paper", "kept", "deleted", "inserted"];
    const colours = names.map((name) => [name, plainColour(style.getPropertyValue(`--${name}`))]);
    return { font: LABEL_FONT, ...Object.fromEntries(colours) };
  }

  /** An SVG is saved here; the server makes the other files. */
  save(button) {
    const { kind } = button.dataset;
    if (kind === "svg") return download(`trees-layer-${this.view.layer}.svg`, this.drawing(), "image/svg+xml");
    const file = kind === "csv" ? { name: "trees.csv" } : { name: `trees-layer-${this.view.layer}.${kind}`, svg: this.drawing(true) };
    this.waitFor(button);
    this.tell("save", { ...file, kind, ticket: this.ticket });
  }

  waitFor(button) {
    this.ticket = button && Date.now();
    for (const each of this.part("files").children) each.setAttribute("aria-busy", each === button);
  }

  drawing(toConvert = false) {
    const { layer, edits } = this.view;
    const [first] = this.panels;
    this.hover(null, null);
    for (const animation of this.root.getAnimations({ subtree: true })) animation.finish();
    const figures = this.panels.map(({ data, svg }) => {
      const distance = data.distance ? `, distance ${data.distance[this.index].toFixed(3)} from ${first.data.title}` : "";
      return { svg, heading: `${data.title}, layer ${layer}${distance}` };
    });
    const footer = [...new Set(this.panels.map(({ data }) => data.signature))].filter(Boolean);
    if (edits && figures.length > 1) {
      const script = this.part("against").selectedOptions[0].text;
      footer.unshift(`Edit script, ${script}: grey is kept, orange deleted, blue inserted. It matches shapes, not words.`);
    }
    return figureFile(figures, footer, this.theme(), toConvert);
  }
}

export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".viewer");
  root.viewer ??= new Viewer(root);
  root.viewer.receive(data, setTriggerValue);
}
