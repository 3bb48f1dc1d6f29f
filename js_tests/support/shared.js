'use strict';

const fs = require('node:fs');
const path = require('node:path');

const folder = path.resolve(process.env.NNAPID_SHARED ?? path.join(__dirname, '../../../shared'));

/** Like `describe`, for tests that need outside material; `body` gets its path. */
function describeShared(title, relative, body) {
  const file = path.join(folder, relative);
  if (fs.existsSync(file)) return describe(title, () => body(file));
  console.log(`Skipping "${title}": there is no ${file}`);
  return describe(title, () => it.skip(`needs ${file}`));
}

/** A little-endian, C-order .npy file's header and bytes. */
function readNpy(file) {
  const bytes = fs.readFileSync(file);
  const start = 10 + bytes.readUInt16LE(8);
  const header = bytes.toString('latin1', 10, start);
  const [, kind, shape] = /'descr': '[<|](\w+)', 'fortran_order': False, 'shape': \((.*)\)/.exec(
    header,
  );
  const ArrayClass = {
    f4: Float32Array,
    u1: Uint8Array,
    i1: Int8Array,
    i2: Int16Array,
    i4: Int32Array,
    i8: BigInt64Array,
  }[kind];
  return {
    shape: (shape.match(/\d+/g) ?? []).map(Number),
    data: new ArrayClass(Uint8Array.from(bytes.subarray(start)).buffer),
  };
}

module.exports = { describeShared, readNpy };
