// Which part of the map is in view. Places are in cells, and points in pixels of the canvas.

const LARGEST_CELL = 200; // pixels

const within = (value, least, most) => Math.min(Math.max(value, least), most);

export class Camera {
  zoom = 1;

  constructor(canvas, columns, rows, moved) {
    Object.assign(this, { canvas, columns, rows, moved, x: columns / 2, y: rows / 2 });
  }

  get fittingCell() {
    return Math.min(this.canvas.clientWidth / this.columns, this.canvas.clientHeight / this.rows);
  }

  get cell() {
    return this.fittingCell * this.zoom;
  }

  get mostZoom() {
    return Math.max(2, LARGEST_CELL / this.fittingCell);
  }

  get middle() {
    return [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2];
  }

  pointOf(x, y) {
    return [this.middle[0] + (x - this.x) * this.cell, this.middle[1] + (y - this.y) * this.cell];
  }

  placeAt([left, top]) {
    return [this.x + (left - this.middle[0]) / this.cell, this.y + (top - this.middle[1]) / this.cell];
  }

  /** The map never leaves more of the canvas empty than it must. */
  look(x, y, zoom = this.zoom) {
    this.zoom = within(zoom, 1, this.mostZoom);
    const kept = (place, half, size) => (2 * half >= size ? size / 2 : within(place, half, size - half));
    this.x = kept(x, this.middle[0] / this.cell, this.columns);
    this.y = kept(y, this.middle[1] / this.cell, this.rows);
    this.moved();
  }

  pan(right, down) {
    this.look(this.x - right / this.cell, this.y - down / this.cell);
  }

  /** What is under `point` stays there. */
  zoomBy(factor, point = this.middle) {
    const [x, y] = this.placeAt(point);
    const change = within(this.zoom * factor, 1, this.mostZoom) / this.zoom;
    this.look(x + (this.x - x) / change, y + (this.y - y) / change, this.zoom * change);
  }

  reveal(x, y) {
    const [across, down] = this.middle.map((half) => half / this.cell - 0.5);
    this.look(within(this.x, x + 0.5 - across, x + 0.5 + across), within(this.y, y + 0.5 - down, y + 0.5 + down));
  }
}
