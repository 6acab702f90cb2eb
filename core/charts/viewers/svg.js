// Making elements, and saving them. Users' text only ever goes in through textContent.

const SVG = "http://www.w3.org/2000/svg";

function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function addSvg(parent, tag, attributes = {}, text = "") {
  const element = setAttributes(document.createElementNS(SVG, tag), attributes);
  element.textContent = text;
  return parent ? parent.appendChild(element) : element;
}

function addHtml(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

/** Text in which control characters can be seen; XML has no way to hold most of them. */
function visible(text) {
  return text.replace(/[\x00-\x1f]/g, (c) => String.fromCharCode(0x2400 + c.charCodeAt(0)));
}

function download(name, content, type) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Any CSS colour as rgb(), which drawing programs read. */
function plainColour(colour) {
  const pen = new OffscreenCanvas(1, 1).getContext("2d");
  pen.fillStyle = colour;
  pen.fillRect(0, 0, 1, 1);
  return `rgb(${pen.getImageData(0, 0, 1, 1).data.slice(0, 3).join(",")})`;
}

/** A copy of `source` that looks the same without the page's style sheet. */
function styledCopy(source, colours = new Map()) {
  const copy = source.cloneNode(false);
  const style = getComputedStyle(source);
  for (const name of ["fill", "stroke"]) {
    const value = style[name];
    if (!colours.has(value)) colours.set(value, value === "none" ? value : plainColour(value));
    copy.setAttribute(name, colours.get(value));
  }
  for (const name of ["stroke-width", "stroke-dasharray", "opacity", "font-size"]) {
    copy.setAttribute(name, style.getPropertyValue(name));
  }
  copy.removeAttribute("style");
  for (const child of source.childNodes) {
    if (child.nodeType === Node.TEXT_NODE) copy.append(child.data);
    else if (!child.matches(".hit")) copy.append(styledCopy(child, colours));
  }
  return copy;
}

const OTHER_SCRIPT = /[^\u0000-\u052f\u1e00-\u206f]/; // than Latin, Greek, Cyrillic and punctuation
const PAINT_SCALE = 8;

/** A picture of `text`, for the server's converter if it lacks the font or would garble vowel signs. */
function paint(text, { ink, font }) {
  const value = (name, fallback) => text.getAttribute(name) ?? fallback;
  const size = parseFloat(value("font-size"));
  const face = `${value("font-weight", 400)} ${size}px ${font}`;
  const advance = textWidth(text.textContent, face);
  const [width, height] = [Math.ceil(advance) + 2 * size, 2.5 * size];
  const canvas = Object.assign(document.createElement("canvas"), { width: width * PAINT_SCALE, height: height * PAINT_SCALE });
  const pen = Object.assign(canvas.getContext("2d"), { font: face, fillStyle: value("fill", ink) });
  pen.scale(PAINT_SCALE, PAINT_SCALE);
  pen.fillText(text.textContent, size, 1.5 * size);
  const x = value("x", 0) - size - advance * { start: 0, middle: 0.5, end: 1 }[value("text-anchor", "start")];
  const place = { x, y: value("y", 0) - 1.5 * size, width, height, transform: value("transform", "scale(1)") };
  text.after(addSvg(null, "image", { ...place, href: canvas.toDataURL() }));
}

/** One SVG file of `figures` ({heading, svg}), one below the other, over the lines of `footer`. */
function figureFile(figures, footer, { paper, ink, font }, toConvert) {
  const margin = 16;
  const file = addSvg(null, "svg", { "font-family": font, fill: ink });
  const ground = addSvg(file, "rect", { fill: paper });
  let y = margin;
  let width = 0;
  const write = (text, size, weight) => {
    y += size + 6;
    addSvg(file, "text", { x: margin, y, "font-size": size, "font-weight": weight }, visible(text));
    width = Math.max(width, textWidth(text, `${weight} ${size}px ${font}`));
  };
  for (const { heading, svg } of figures) {
    write(heading, 14, 600);
    const box = svg.viewBox.baseVal;
    const group = addSvg(file, "g", { transform: `translate(${margin} ${y + 8})` });
    group.append(...styledCopy(svg).childNodes);
    y += box.height + 16;
    width = Math.max(width, box.width);
  }
  const room = Math.max(width, 480);
  for (const fields of footer) {
    let line = "";
    for (const field of fields.split(/(?<=\|)/)) {
      if (line && textWidth(line + field, `10px ${font}`) > room) {
        write(line, 10, 400);
        line = "";
      }
      line += field;
    }
    write(line, 10, 400);
  }
  const size = { width: Math.ceil(width + 2 * margin), height: Math.ceil(y + margin) };
  setAttributes(ground, size);
  setAttributes(file, { ...size, viewBox: `0 0 ${size.width} ${size.height}` });
  for (const text of toConvert ? file.querySelectorAll("text") : []) {
    if (OTHER_SCRIPT.test(text.textContent)) paint(text, { ink, font });
  }
  return new XMLSerializer().serializeToString(file);
}

const ruler = new OffscreenCanvas(1, 1).getContext("2d");

function textWidth(text, font) {
  ruler.font = font;
  return ruler.measureText(text).width;
}
