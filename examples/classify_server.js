// An image classifier behind an HTTP server on loopback. Requests overlap, and a client that hangs
// up cancels its run.
//
//   node examples/classify_server.js MODEL.tflite LABELS.txt [PORT]
//   curl --data-binary @picture.jpg localhost:8080
'use strict';

const { readFile } = require('node:fs/promises');
const http = require('node:http');
const { buffer } = require('node:stream/consumers');

const nnapid = require('nnapid');
const sharp = require('sharp');

const MAX_PICTURE_BYTES = 32 << 20;
const TOP = 3;

/**
 * MobileNet's convention: floats from -1 to 1, or integers over their type's whole range.
 * @param {Buffer} picture
 * @param {nnapid.TensorInfo} input
 */
async function toInput(picture, { type, shape: [, height, width] }) {
  const resized = sharp(picture, { autoOrient: true }).resize(width, height, { fit: 'fill' });
  const pixels = await resized.flatten({ background: 'white' }).raw().toBuffer();
  if (type === 'uint8') return pixels;
  if (type === 'int8') return Int8Array.from(pixels, (value) => value - 128);
  return Float32Array.from(pixels, (value) => value / 127.5 - 1);
}

/**
 * @param {nnapid.LoadedModel} model
 * @param {string[]} labels
 * @param {http.IncomingMessage} request
 * @param {AbortSignal} signal
 * @returns {Promise<[status: number, body: object]>}
 */
async function classify(model, labels, request, signal) {
  if (request.method !== 'POST') return [405, { error: 'POST a picture' }];
  if (!(Number(request.headers['content-length']) <= MAX_PICTURE_BYTES)) {
    return [413, { error: `a picture needs a Content-Length of at most ${MAX_PICTURE_BYTES}` }];
  }
  let input;
  try {
    input = await toInput(await buffer(request), model.inputs[0]);
  } catch (error) {
    return [400, { error: String(error) }];
  }
  const [scores] = await model.run(input, { signal });
  const classes = Array.from(scores.toFloat32(), (score, i) => ({ label: labels[i], score }));
  return [200, classes.sort((a, b) => b.score - a.score).slice(0, TOP)];
}

/** @param {string[]} args */
async function main([modelPath, labelsPath, port = '8080']) {
  if (!labelsPath) throw new Error('usage: node classify_server.js MODEL.tflite LABELS.txt [PORT]');
  const model = await nnapid.load(modelPath);
  const text = new TextDecoder().decode(await readFile(labelsPath));
  const labels = text.trimEnd().split(/\r\n?|\n/);
  // A missing background class would shift every name.
  const classCount = model.outputs[0].shape.reduce((count, size) => count * size, 1);
  if (labels.length !== classCount) {
    throw new Error(`${labelsPath} has ${labels.length} lines for ${classCount} classes`);
  }

  const server = http.createServer(async (request, response) => {
    const hangUp = new AbortController();
    response.on('close', () => hangUp.abort());
    const [status, body] = await classify(model, labels, request, hangUp.signal).catch(
      (error) => /** @type {const} */ ([500, { error: String(error) }]),
    );
    response.writeHead(status, { 'content-type': 'application/json' });
    response.end(`${JSON.stringify(body)}\n`);
  });
  server.listen(Number(port), '127.0.0.1', () => {
    const address = /** @type {import('node:net').AddressInfo} */ (server.address());
    console.log(`Listening on http://127.0.0.1:${address.port}`);
  });
}

main(process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
