// What the Node benchmarks share.
'use strict';

const { ARRAY_CLASSES, byteSize } = require('../bindings/node/lib/elements');
const { startDaemon } = require('../js_tests/support/daemon');

/** @param {import('nnapid').LoadedModel} model */
const zeroInputs = (model) =>
  model.inputs.map(
    ({ type, shape }) => new ARRAY_CLASSES[type](new ArrayBuffer(byteSize(type, shape))),
  );

/**
 * Calls `measure` embedded, then with the process id of a private daemon.
 * @param {(name: string, daemon?: number) => Promise<void>} measure
 */
async function onEachBackend(measure) {
  process.env.NNAPID_ADDRESS = 'embedded';
  await measure('embedded');
  const daemon = await startDaemon();
  process.env.NNAPID_ADDRESS = daemon.address;
  try {
    await measure('daemon', daemon.pid);
  } finally {
    await daemon.stop();
  }
}

module.exports = { onEachBackend, zeroInputs };
