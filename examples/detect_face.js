// Finds the most likely face in a picture with MediaPipe's BlazeFace, and draws a box around it.
//
//   node examples/detect_face.js PICTURE OUTPUT.png
'use strict';

const nnapid = require('nnapid');
const sharp = require('sharp');

const MODEL = require.resolve('@mediapipe/face_detection/face_detection_short_range.tflite');
const LEAST_SCORE = 0.5;
const TIMED_RUNS = 21;

/** The model predicts offsets from these points, which lie on two grids over its input. */
const ANCHORS = [
  { cells: 16, perCell: 2 },
  { cells: 8, perCell: 6 },
].flatMap(({ cells, perCell }) =>
  Array.from({ length: cells * cells * perCell }, (_, index) => {
    const cell = Math.floor(index / perCell);
    return { x: ((cell % cells) + 0.5) / cells, y: (Math.floor(cell / cells) + 0.5) / cells };
  }),
);

/**
 * The picture centred on a black square, as RGB from -1 to 1.
 * @param {sharp.Sharp} picture
 * @param {number} side
 */
async function toInput(picture, side) {
  const opaque = picture.clone().flatten({ background: 'white' });
  const square = opaque.resize(side, side, { fit: 'contain' });
  return Float32Array.from(await square.raw().toBuffer(), (value) => value / 127.5 - 1);
}

/**
 * @param {nnapid.Outputs} outputs
 * @param {number} side Of the model's input.
 * @param {{width: number, height: number}} size Of the picture.
 */
function bestFace({ regressors, classificators }, side, size) {
  const logits = classificators.toFloat32();
  const best = logits.indexOf(Math.max(...logits));
  const [dx, dy, width, height] = regressors.toFloat32().subarray(best * regressors.shape[2]);
  const longest = Math.max(size.width, size.height);
  const zoom = longest / side;
  const centreX = (ANCHORS[best].x - 0.5) * longest + dx * zoom + size.width / 2;
  const centreY = (ANCHORS[best].y - 0.5) * longest + dy * zoom + size.height / 2;
  return {
    score: 1 / (1 + Math.exp(-logits[best])),
    x: Math.round(centreX - (width * zoom) / 2),
    y: Math.round(centreY - (height * zoom) / 2),
    width: Math.round(width * zoom),
    height: Math.round(height * zoom),
  };
}

/**
 * @param {nnapid.LoadedModel} model
 * @param {Float32Array} input
 */
async function medianTime(model, input) {
  const times = [];
  while (times.length < TIMED_RUNS) {
    const start = performance.now();
    await model.run(input);
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[TIMED_RUNS >> 1];
}

/** @param {nnapid.LoadedModel} model */
async function kernelCounts(model) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { kernel } of (await model.describe()).steps) {
    counts.set(kernel, (counts.get(kernel) ?? 0) + 1);
  }
  return [...counts].sort((a, b) => b[1] - a[1]).map(([kernel, count]) => `${count} x ${kernel}`);
}

/** @param {string[]} args */
async function main([source, destination]) {
  if (!destination) throw new Error('usage: node detect_face.js PICTURE OUTPUT.png');
  const picture = sharp(source, { autoOrient: true });
  const size = (await picture.metadata()).autoOrient;

  const model = await nnapid.load(MODEL);
  const [, side] = model.inputs[0].shape;
  const input = await toInput(picture, side);
  const { score, x, y, width, height } = bestFace(await model.run(input), side, size);
  const found = score >= LEAST_SCORE;

  console.log(`Score:   ${score.toFixed(2)}`);
  console.log(`Box:     ${found ? `${width} x ${height} at (${x}, ${y})` : 'no face found'}`);
  const time = await medianTime(model, input);
  const { mode } = await nnapid.status();
  console.log(`Time:    ${time.toFixed(2)} ms (median of ${TIMED_RUNS} runs, ${mode})`);
  console.log(`Kernels: ${(await kernelCounts(model)).join('\n         ')}`);
  model.release();

  const pen = `fill="none" stroke="lime" stroke-width="${Math.ceil(size.width / 150)}"`;
  const box = found ? `<rect x="${x}" y="${y}" width="${width}" height="${height}" ${pen}/>` : '';
  const overlay = Buffer.from(`<svg width="${size.width}" height="${size.height}">${box}</svg>`);
  await picture.composite([{ input: overlay }]).toFile(destination);
  console.log(`Picture: ${destination}`);
}

main(process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
