// Between the problem's coordinates and the plot's pixels.

const PADDING = 1.25;
const TICK_PIXELS = 40;
// Up to this ratio of the features' spreads the axes share one unit, so that right angles look right.
const MOST_STRETCH = 5;

/** The centre and the span to show of each feature. */
export function frameOf(points) {
  return [0, 1].map((axis) => {
    const values = points.length ? points.map((point) => point[axis]) : [-4, 4];
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return { centre: (low + high) / 2, span: PADDING * (high - low) };
  });
}

class Axis {
  /** `unit` is the length of a pixel, and is negative where pixels run against the feature. */
  constructor(centre, unit, pixels) {
    // Finer than this, float64 could not tell neighbouring pixels apart.
    const size = Math.max(Math.abs(unit), 1e-12 * Math.abs(centre), 1e-100);
    const decade = 10 ** Math.floor(Math.log10(TICK_PIXELS * size));
    this.tick = decade * [1, 2, 5, 10].find((factor) => factor * decade >= TICK_PIXELS * size);
    this.step = this.tick > 2 * decade ? decade : decade / 10;
    Object.assign(this, { centre, pixels, unit: Math.sign(unit) * size });
  }

  toPixel(value) {
    return this.pixels / 2 + (value - this.centre) / this.unit;
  }

  toValue(pixel) {
    return this.centre + (pixel - this.pixels / 2) * this.unit;
  }

  /** The nearest short decimal. Exact answers read a number by its decimal digits. */
  snap(value, step = this.step) {
    return Number((Math.round(value / step) * step).toPrecision(14));
  }

  shows(value) {
    return Math.abs(value - this.centre) <= (this.pixels / 2) * Math.abs(this.unit);
  }

  ticks() {
    const reach = Math.ceil(this.pixels / TICK_PIXELS / 2) + 1;
    const near = Array.from({ length: 2 * reach + 1 }, (_, index) => this.centre + (index - reach) * this.tick);
    return near.map((value) => this.snap(value, this.tick)).filter((value) => this.shows(value));
  }
}

/** The horizontal and the vertical axis that show a frame in this many pixels. */
export function axesOf([across, up], width, height) {
  const units = [across.span / width, up.span / height];
  const [least, most] = [Math.min(...units), Math.max(...units)];
  if (least === 0 || most <= MOST_STRETCH * least) units.fill(most || 10 / height);
  return [new Axis(across.centre, units[0], width), new Axis(up.centre, -units[1], height)];
}
