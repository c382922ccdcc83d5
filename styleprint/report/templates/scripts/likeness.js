// Ranking by style, as styleprint search does: by distance from one example, and by analysis/likeness.py from several.

import { data, floats, pictured } from "report/data.js";

const { fromExamples, ridge, awayFromUnlike } = data.likeness;
const [styles, centre, usual] = [data.styles, data.likeness.centre, data.likeness.covariance].map(floats);
const width = centre.length;
const styleOf = (row) => styles.subarray(row * width, (row + 1) * width);

function dot(a, b, length = width) {
  let sum = 0;
  for (let i = 0; i < length; i++) sum += a[i] * b[i];
  return sum;
}

function plus(a, b, times) {
  const sum = new Float64Array(width);
  for (let i = 0; i < width; i++) sum[i] = a[i] + times * b[i];
  return sum;
}

const zero = new Float64Array(width);
const length = (vector) => Math.sqrt(dot(vector, vector));
const unit = (vector) => plus(zero, vector, 1 / Math.max(length(vector), 1e-12));
const mean = (vectors) => vectors.reduce((sum, vector) => plus(sum, vector, 1 / vectors.length), zero);

/** The Cholesky factor of the spread that is discounted. Solving by it gives the same angles as any other whitening. */
function spreadFactor(examples) {
  const middle = mean(examples);
  const own = examples.map((vector) => plus(vector, middle, -1));
  const variance = centre.reduce((sum, _, i) => sum + usual[i * width + i], 0) / width;
  const factor = Array.from(centre, () => new Float64Array(width));
  for (let i = 0; i < width; i++) {
    for (let j = 0; j <= i; j++) {
      const among = own.reduce((sum, vector) => sum + vector[i] * vector[j], 0) / Math.max(own.length - 1, 1);
      const left = (1 - fromExamples) * usual[i * width + j] + fromExamples * among - dot(factor[i], factor[j], j);
      factor[i][j] = i === j ? Math.sqrt(left + ridge * variance + 1e-12) : left / factor[j][j];
    }
  }
  return factor;
}

function distanceFromSeveral(like, unlike) {
  const factor = spreadFactor(like.map(styleOf));
  const placed = (row) => {
    const vector = plus(styleOf(row), centre, -1);
    for (let i = 0; i < width; i++) vector[i] = (vector[i] - dot(factor[i], vector, i)) / factor[i][i];
    return unit(vector);
  };
  const target = unit(plus(unit(mean(like.map(placed))), mean(unlike.map(placed)), -awayFromUnlike));
  return (row) => length(plus(placed(row), target, -1));
}

const withoutCopies = (rows) => [...new Map(rows.map((row) => [styleOf(row).join(), row])).values()];

/** Row -> distance, the nearest first, without the examples. */
export function ranking(like, unlike = []) {
  const examples = new Set([...like, ...unlike]);
  const fromOne = (row) => length(plus(styleOf(row), styleOf(like[0]), -1));
  const [wanted, unwanted] = [like, unlike].map(withoutCopies);
  const distance = wanted.length + unwanted.length === 1 ? fromOne : distanceFromSeveral(wanted, unwanted);
  const others = [...Array(pictured).keys()].filter((row) => !examples.has(row));
  return new Map(others.map((row) => [row, distance(row)]).sort((a, b) => a[1] - b[1]));
}
