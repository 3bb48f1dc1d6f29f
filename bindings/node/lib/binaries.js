// Finds the native files: a checkout's own build, or else those that the package carries.
'use strict';

const { existsSync } = require('node:fs');
const path = require('node:path');

const { NnapidError } = require('./errors');

const build = path.resolve(__dirname, '../../../build');

/** @param {string} file Such as `bin/nnapi`. */
function findBinary(file) {
  const candidates = [path.join(build, file), path.join(build, 'npm', process.arch, file)];
  const found = candidates.find((candidate) => existsSync(candidate));
  if (found) return found;
  throw new NnapidError(
    'UNAVAILABLE_DEVICE',
    `this copy of nnapid has no ${file} for ${process.platform} on ${process.arch}; ` +
      'install it from git to build one, or run `make` in a checkout',
  );
}

module.exports = { findBinary };
