'use strict';

const { execFile } = require('node:child_process');
const path = require('node:path');
const { promisify } = require('node:util');

const root = path.resolve(__dirname, '../..');

/** Runs a program from the repository's root, and gives what it printed. */
async function runProgram(program, args) {
  const options = { cwd: root, timeout: 25000, killSignal: 'SIGKILL' };
  const { stdout } = await promisify(execFile)(program, args, options);
  return stdout.trim();
}

const runNode = (...args) => runProgram(process.execPath, args);

module.exports = { root, runNode, runProgram };
