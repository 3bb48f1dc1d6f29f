// Runs one of the package's native commands in this process's place, for `npx`.
'use strict';

const { spawn } = require('node:child_process');
const path = require('node:path');

const { findBinary } = require('./binaries');

/** @type {NodeJS.Signals[]} */
const FORWARDED_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** @param {'nnapi' | 'nnapid'} name */
function launch(name) {
  const program = findBinary(`bin/${name}`);
  // The package carries the system libraries that the commands need.
  const libraries = [path.resolve(program, '../../lib'), process.env.LD_LIBRARY_PATH];
  const env = { ...process.env, LD_LIBRARY_PATH: libraries.filter(Boolean).join(':') };
  const child = spawn(program, process.argv.slice(2), { argv0: name, env, stdio: 'inherit' });

  for (const signal of FORWARDED_SIGNALS) process.on(signal, () => child.kill(signal));
  child.on('error', (error) => {
    console.error(`${name}: cannot start: ${error.message}`);
    process.exitCode = 1;
  });
  child.on('exit', (code, signal) => {
    process.exitCode = code ?? 1;
    if (!signal) return;
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
}

module.exports = { launch };
