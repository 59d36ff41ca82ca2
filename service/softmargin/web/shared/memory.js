// Text that outlives a reload and goes with the tab. Where the browser forbids storage, it goes with the page.

const held = new Map();
const entry = (name) => `softmargin ${location.pathname} ${name}`;

export function remember(name, text) {
  held.set(name, text);
  try {
    sessionStorage.setItem(entry(name), text);
  } catch {}
}

export function recall(name) {
  try {
    return held.get(name) ?? sessionStorage.getItem(entry(name)) ?? "";
  } catch {
    return "";
  }
}
