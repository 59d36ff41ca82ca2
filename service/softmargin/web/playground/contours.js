// Marching squares.

/**
 * The closed outlines of the region where the grid exceeds `level`, each a list of [column, row].
 * The grid's rim counts as outside, which closes every outline. Keep the rim out of sight.
 */
export function outlines(grid, columns, level) {
  const rows = grid.length / columns;
  const inside = new Uint8Array(grid.length);
  for (let row = 1; row < rows - 1; row++) {
    for (let node = row * columns + 1; node < (row + 1) * columns - 1; node++) inside[node] = grid[node] > level;
  }

  // Edge 2n runs right from node n, and edge 2n + 1 down. A walk round a cell enters the region on one edge and leaves
  // it on another, and the neighbouring cell's walk enters there.
  const following = new Map();
  for (let node = 0; node < grid.length - columns - 1; node++) {
    const count = inside[node] + inside[node + 1] + inside[node + columns] + inside[node + columns + 1];
    if (count === 0 || count === 4) continue;
    const corners = [node, node + 1, node + columns + 1, node + columns];
    const edges = [2 * node, 2 * node + 3, 2 * (node + columns), 2 * node + 1];
    const isInside = (corner) => inside[corners[corner % 4]];
    for (let entry = 0; entry < 4; entry++) {
      if (isInside(entry) || !isInside(entry + 1)) continue;
      let exit = entry + 1;
      while (isInside(exit + 1)) exit++;
      following.set(edges[entry], edges[exit % 4]);
    }
  }

  function crossing(edge) {
    const [node, down] = [edge >> 1, edge & 1];
    const part = (level - grid[node]) / (grid[node + (down ? columns : 1)] - grid[node]);
    const along = Math.min(Math.max(part || 0, 0), 1);
    return [(node % columns) + (down ? 0 : along), Math.floor(node / columns) + (down ? along : 0)];
  }

  const found = [];
  for (const first of following.keys()) {
    const outline = [];
    for (let edge = first; following.has(edge); ) {
      outline.push(crossing(edge));
      const next = following.get(edge);
      following.delete(edge);
      edge = next;
    }
    found.push(outline);
  }
  return found;
}
