// Memory and descriptors of client and daemon over many cycles of load and run, with and without
// release().
//
//   node bench/leaks.js MODEL.tflite [CYCLES]
'use strict';

const fs = require('node:fs');

const { load } = require('nnapid');

const { onEachBackend, zeroInputs } = require('./node_support');

const [file, cycles = '1000'] = process.argv.slice(2);
const PERIODS = 5;

/** @param {number} pid */
function usage(pid) {
  const resident = /VmRSS:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'));
  return {
    mib: Number(resident?.[1]) / 1024,
    descriptors: fs.readdirSync(`/proc/${pid}/fd`).length,
  };
}

/**
 * Prints the peak of each period, since memory that waits for the collector rises and falls.
 * @param {Record<string, number>} processes
 * @param {boolean} releases
 */
async function measure(processes, releases) {
  const rows = Object.entries(processes).map(([name, pid]) => ({
    name,
    pid,
    peaks: Array.from({ length: PERIODS }, () => ({ mib: 0, descriptors: 0 })),
  }));
  for (let cycle = 0; cycle < Number(cycles); cycle++) {
    const model = await load(file);
    await model.run(zeroInputs(model));
    for (const { pid, peaks } of rows) {
      const now = usage(pid);
      const peak = peaks[Math.floor((cycle * PERIODS) / Number(cycles))];
      peak.mib = Math.max(peak.mib, now.mib);
      peak.descriptors = Math.max(peak.descriptors, now.descriptors);
    }
    if (releases) model.release();
  }
  for (const { name, peaks } of rows) {
    const memory = peaks.map(({ mib }) => mib.toFixed(0)).join(' ');
    console.log(
      `  ${name}: MiB ${memory}; descriptors ${peaks.map((p) => p.descriptors).join(' ')}`,
    );
  }
}

async function main() {
  for (const releases of [true, false]) {
    await onEachBackend(async (name, daemon) => {
      console.log(`${name}, ${releases ? 'with' : 'without'} release(), peak of each fifth:`);
      await measure({ client: process.pid, ...(daemon && { daemon }) }, releases);
    });
  }
}

main();
