// The mouse, the wheel and fingers on the map.

const STILL = 5; // pixels that a pointer may slip in a click

/** `on` has `selecting(event)`, `select(from, to, done)`, `click(point)` and `hover(point)`. */
export function followGestures(canvas, camera, on) {
  const pointers = new Map();
  let press;

  function pointOf(event) {
    const { left, top } = canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  const gap = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    canvas.focus({ preventScroll: true });
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
    const alone = pointers.size === 1;
    press = { start: pointOf(event), dragged: !alone, selecting: alone && on.selecting(event) };
  });

  canvas.addEventListener("pointermove", (event) => {
    const [before, now] = [pointers.get(event.pointerId), pointOf(event)];
    if (!before) return on.hover(now);
    press.dragged ||= gap(press.start, now) > STILL;
    if (!press.dragged) return;
    pointers.set(event.pointerId, now);
    const other = [...pointers.values()].find((point) => point !== now);
    if (press.selecting) return on.select(press.start, now, false);
    camera.pan((now[0] - before[0]) / pointers.size, (now[1] - before[1]) / pointers.size);
    if (other) {
      const between = [(now[0] + other[0]) / 2, (now[1] + other[1]) / 2];
      camera.zoomBy(gap(now, other) / Math.max(gap(before, other), 1), between);
    }
  });

  canvas.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && press.selecting) on.select(press.start, pointOf(event), true);
  });
  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("click", (event) => press && !press.dragged && !press.selecting && on.click(pointOf(event)));

  canvas.addEventListener(
    "wheel",
    (event) => {
      if (event.deltaY > 0 && camera.zoom === 1 && !event.ctrlKey) return; // so the page scrolls on past the map
      event.preventDefault();
      const rate = event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.002; // a pinch on a touchpad comes with Ctrl
      camera.zoomBy(Math.exp(-event.deltaY * rate), pointOf(event));
    },
    { passive: false },
  );
}
