// f on a grid, from a fit's w or α, its b and its resolved kernel. It is only drawn: no number shown comes from here.

// Each adds weight · K((u, v), ·) to every node. exp(−γ‖·‖²) is a product of one factor for each axis.
const ADD_KERNEL = {
  rbf(grid, xs, ys, u, v, weight, { gamma }) {
    const along = xs.map((x) => weight * Math.exp(-gamma * (x - u) ** 2));
    let node = 0;
    for (const y of ys) {
      const across = Math.exp(-gamma * (y - v) ** 2);
      for (let column = 0; column < xs.length; column++) grid[node++] += along[column] * across;
    }
  },
  poly(grid, xs, ys, u, v, weight, { gamma, degree, coef0 }) {
    let node = 0;
    for (const y of ys) {
      for (let column = 0; column < xs.length; column++) {
        const base = gamma * (xs[column] * u + y * v) + coef0;
        let term = weight;
        for (let power = 0; power < degree; power++) term *= base;
        grid[node++] += term;
      }
    }
  },
};

/** f(x, y) for each y in turn and each x. */
export function scoreGrid({ points, labels }, { solution, settings, samples }, xs, ys) {
  const { w, b, w_norm, scaled } = solution;
  const grid = new Float64Array(xs.length * ys.length).fill(b);
  if (w_norm === 0) return grid;
  if (w) return grid.map((_, node) => w[0] * xs[node % xs.length] + w[1] * ys[Math.floor(node / xs.length)] + b);
  const z = (value, axis) => (scaled ? (value - scaled.offset[axis]) / scaled.scale[axis] : value);
  const [us, vs] = [xs, ys].map((values, axis) => Float64Array.from(values, (value) => z(value, axis)));
  const { kernel } = settings;
  samples.alpha.forEach((alpha, row) => {
    if (alpha > 0) ADD_KERNEL[kernel.type](grid, us, vs, ...points[row].map(z), alpha * labels[row], kernel);
  });
  return grid;
}
