// Building elements. Text goes in as text, and never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Shows a message for a moment. As a popover, it lies above an open dialog. */
export function announce(message) {
  const toast = byId("toast");
  toast.togglePopover(false);
  toast.textContent = message;
  toast.showPopover();
  clearTimeout(toast.timer);
  toast.timer = setTimeout(() => toast.togglePopover(false), 3000);
}

/** How far an arrow key moves in a grid, or undefined for another key. */
export function arrowStep(event, columns) {
  if (event.altKey || event.metaKey || event.ctrlKey) return undefined;
  return { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
}
