// Daemons for tests and benchmarks, each on a socket of its own.
'use strict';

const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const os = require('node:os');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');

const PROGRAM = path.resolve(__dirname, '../../build/bin/nnapid');

/** Removed when the process exits. */
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'nnapid-js-'));
/** @type {Set<import('node:child_process').ChildProcess>} */
const running = new Set();
process.once('exit', () => {
  for (const child of running) child.kill('SIGKILL');
  fs.rmSync(scratch, { recursive: true, force: true });
});

const temporaryFolder = () => fs.mkdtempSync(path.join(scratch, 't'));
const privateAddress = () => `unix:${path.join(temporaryFolder(), 'socket')}`;

/** @param {string} address */
function isListening(address) {
  const [scheme, ...rest] = address.split(':');
  const socket = scheme === 'unix' ? net.connect(rest[0]) : net.connect(Number(rest[1]), rest[0]);
  return once(socket, 'connect')
    .then(() => true)
    .catch(() => false)
    .finally(() => socket.destroy());
}

/**
 * Resolves once the program accepts connections at `address`.
 * @param {string} program
 * @param {string[]} args
 * @param {string} address
 */
async function startServer(program, args, address, env = process.env) {
  const child = spawn(program, args, { env, stdio: ['ignore', 'ignore', 'pipe'] });
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  await once(child, 'spawn');
  running.add(child);
  const exited = once(child, 'close').then(() => running.delete(child));
  while (!(await isListening(address))) {
    if (!running.has(child)) throw new Error(`${program} did not start: ${log}`);
    await sleep(10);
  }
  return {
    address,
    pid: Number(child.pid),
    /** Resolves once it has stopped. */
    async freeze() {
      child.kill('SIGSTOP');
      while (!/\) T /.test(fs.readFileSync(`/proc/${child.pid}/stat`, 'utf8'))) await sleep(1);
    },
    thaw: () => child.kill('SIGCONT'),
    /** @param {NodeJS.Signals} signal */
    async stop(signal = 'SIGTERM') {
      child.kill(signal);
      await exited;
    },
  };
}

const startDaemon = (address = privateAddress()) =>
  startServer(PROGRAM, ['--listen', address], address);

module.exports = { privateAddress, startDaemon, startServer, temporaryFolder };
