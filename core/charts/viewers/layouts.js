// Where tokens and edges go. Nothing here touches the page.

const SPLIT_PIECE = /^(.)([¹²³⁴])$/u;
const ROW = 40;
const RIGHT_TO_LEFT = /[\p{sc=Arab}\p{sc=Hebr}\p{sc=Syrc}\p{sc=Thaa}\p{sc=Nkoo}\p{sc=Adlm}\p{sc=Mand}\p{sc=Rohg}]/u;

const sum = (values) => values.reduce((a, b) => a + b, 0);

/** By most of its letters, as a sentence may begin with a name in another script. */
function runsLeftwards(text) {
  const letters = text.match(/\p{L}/gu) ?? [];
  return 2 * letters.filter((letter) => RIGHT_TO_LEFT.test(letter)).length > letters.length;
}

/** Runs of tokens under one label: the bytes of a split character share it, others stand alone. */
function labelRuns(labels) {
  const runs = [];
  labels.forEach((label, token) => {
    const [, character, piece] = label.match(SPLIT_PIECE) ?? [];
    const run = runs.at(-1);
    if (run?.character && run.character === character && piece === "¹²³⁴"[run.size]) {
      Object.assign(run, { size: run.size + 1, label: character });
    } else {
      runs.push({ token, size: 1, label, character: piece === "¹" ? character : null });
    }
  });
  return runs;
}

/** Tokens in a row with arcs above. Labels slant when they would not fit upright. */
function arcLayout(labels, headsByLayer, available, measure, leftwards) {
  const runs = labelRuns(labels);
  const widths = runs.map((run) => measure(run.label));
  const upright = runs.map((run, i) => Math.max(widths[i] + 5, run.size * 9 + 3));
  const tight = runs.map((run) => Math.max(14, run.size * 9 + 3));
  const slanted = sum(upright) > available && sum(upright) > 1.3 * sum(tight);
  const slots = slanted ? tight : upright;
  // A slanted label hangs down towards the sentence's start.
  const margin = slanted ? Math.max(6, ...widths.map((w, i) => w * 0.57 - 14 * i)) : 2;
  const spare = Math.min(Math.max(0, (available - margin - 2 - sum(slots)) / runs.length), 34);

  const x = [];
  let left = margin;
  runs.forEach((run, i) => {
    run.slot = slots[i] + spare;
    const pitch = Math.min(run.slot / run.size, 14);
    for (let piece = 0; piece < run.size; piece++) {
      x.push(left + run.slot / 2 + (piece - (run.size - 1) / 2) * pitch);
    }
    left += run.slot;
  });
  // Heights follow the longest arc of any layer, so the picture stays still while it plays.
  const longest = Math.max(1, ...headsByLayer.map((heads) => Math.max(...heads.map((h, t) => x[t] - x[h]))));
  const tallest = Math.min(104, 16 + longest / 4);
  const y = tallest + 8;
  return {
    runs,
    slanted,
    width: left + 2,
    height: y + (slanted ? 20 + 0.82 * Math.max(...widths) : 32),
    place: () => x.map((at) => ({ x: leftwards ? left + 2 - at : at, y })),
    edge(from, to) {
      const top = y - (4 / 3) * tallest * (Math.abs(to.x - from.x) / longest) ** 0.6;
      return `M${from.x},${y}C${from.x},${top} ${to.x},${top} ${to.x},${y}`;
    },
  };
}

/** The root on top, children in token order, and subtrees as close as their outlines allow. */
function tidyTree(heads, widths) {
  const children = heads.map(() => []);
  heads.forEach((head, token) => token && children[head].push(token));
  const offset = heads.map(() => 0);
  const outlines = [];
  for (let token = heads.length - 1; token >= 0; token--) {
    const below = []; // by depth, [left, right] of the children placed so far
    for (const child of children[token]) {
      const outline = outlines[child];
      const gaps = outline.slice(0, below.length).map(([left], depth) => below[depth][1] - left + 6);
      offset[child] = below.length ? Math.max(...gaps) : 0;
      outline.forEach(([left, right], depth) => {
        below[depth] = [below[depth]?.[0] ?? left + offset[child], right + offset[child]];
      });
    }
    const middle = (offset[children[token].at(-1)] ?? 0) / 2;
    for (const child of children[token]) offset[child] -= middle;
    outlines[token] = [[-widths[token] / 2, widths[token] / 2], ...below.map(([l, r]) => [l - middle, r - middle])];
  }
  const left = Math.min(...outlines[0].map(([l]) => l));
  const spots = [{ x: -left, depth: 0 }];
  for (let token = 1; token < heads.length; token++) {
    spots.push({ x: spots[heads[token]].x + offset[token], depth: spots[heads[token]].depth + 1 });
  }
  return { spots, width: Math.max(...outlines[0].map(([, r]) => r)) - left, rows: outlines[0].length };
}

function topDownLayout(labels, headsByLayer, measure, leftwards) {
  const boxes = labels.map((label) => measure(label) + 10);
  const trees = headsByLayer.map((heads) => tidyTree(heads, boxes));
  const sizeAt = (index) => {
    const { width, rows } = trees[index];
    const row = Math.max(29, Math.min(ROW, 460 / rows));
    return { width: width + 4, height: (rows - 1) * row + 28, row };
  };
  return {
    boxes,
    sizeAt,
    typicalWidth: trees.map((tree) => tree.width).sort((a, b) => a - b)[Math.floor(0.8 * trees.length)],
    place(index) {
      const { width, row } = sizeAt(index);
      return trees[index].spots.map(({ x, depth }) => ({ x: leftwards ? width - x - 2 : x + 2, y: 13 + depth * row }));
    },
    edge: (from, to) => `M${from.x},${from.y + 10}L${to.x},${to.y - 10}`,
  };
}
