// Keeping the pyvis page in step with the viewer's layer.

/** The message for core/charts/network.html: the panels' top-down trees, side by side. */
function networkUpdate(panels, index, fates, theme) {
  const nodes = [];
  const edges = [];
  let left = 0;
  panels.forEach(({ data, topDown }, number) => {
    const spots = topDown.place(index).map(({ x, y }) => ({ x: left + 1.25 * x, y: 1.5 * y }));
    const heading = { size: 17, color: data.colour, face: theme.font };
    nodes.push({ id: `${number}:name`, x: spots[0].x, y: -20, font: heading });
    data.heads[index].forEach((head, token) => {
      const id = `${number}:${token}`;
      const tone = theme[fates[number]?.[token]] ?? data.colour;
      const paint = { border: tone, background: theme.paper };
      const font = { size: 14, color: theme.ink, face: theme.font };
      nodes.push({ id, ...spots[token], font, color: { ...paint, hover: paint, highlight: paint } });
      if (token) edges.push({ id, from: `${number}:${head}`, color: tone });
    });
    left += 1.25 * topDown.sizeAt(index).width + 60;
  });
  return { nodes, edges, background: theme.paper };
}
