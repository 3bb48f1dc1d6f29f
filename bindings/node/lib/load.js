'use strict';

const { resolve } = require('node:path');
const { isAnyArrayBuffer } = require('node:util').types;

const check = require('./checks');
const { PRECISIONS, codes, devicesNamed } = require('./constants');
const { bytesOf } = require('./elements');
const { Entry } = require('./entry');
const { badData } = require('./errors');
const { LoadedModel } = require('./loaded_model');
const { native } = require('./native');
const { Session } = require('./session');

/** @typedef {import('./addon').Handle} Handle */

const DEFAULTS = {
  batchSize: undefined,
  shapes: undefined,
  carry: false,
  threads: 0,
  precision: 'fp32',
  priority: 'medium',
  preference: 'fast',
  device: undefined,
  cacheDir: undefined,
  reconnectTimeout: 3000,
};
const PRIORITIES = {
  low: codes.PRIORITY_LOW,
  medium: codes.PRIORITY_MEDIUM,
  high: codes.PRIORITY_HIGH,
};
const PREFERENCES = {
  low: codes.PREFER_LOW_POWER,
  fast: codes.PREFER_FAST_SINGLE_ANSWER,
  sustained: codes.PREFER_SUSTAINED_SPEED,
};

/** @param {unknown} shape */
function rankAndSizes(shape) {
  const sizes = check.list(/** @type {number[]} */ (shape ?? []), 'a shape', (size, what) =>
    check.integer(size, what, 1),
  );
  return [sizes.length, ...sizes];
}

/** @param {unknown} carry */
function namesToCarry(carry) {
  if (typeof carry === 'boolean') return carry ? new Uint8Array(0) : undefined;
  const isRecord = Object.prototype.toString.call(carry) === '[object Object]';
  const names = isRecord ? Object.entries(Object(carry)).flat() : [carry];
  if (!isRecord || names.some((name) => typeof name !== 'string' || name.includes('\0'))) {
    throw check.mustBe('carry', 'true, or an object that gives each output the name of its input', carry);
  }
  const text = names.map((name) => `${name}\0`).join('');
  return text ? new TextEncoder().encode(text) : undefined;
}

/** @param {import('nnapid').LoadOptions} options */
function readOptions(options) {
  for (const key of Object.keys(check.object(options, 'the options'))) {
    check.choice(key, 'an option', DEFAULTS);
  }
  const { batchSize, shapes, device } = options;
  if (shapes && batchSize) throw badData('give either shapes or batchSize, not both');
  return {
    shapes: Uint32Array.from(check.list(shapes ?? [], 'shapes', rankAndSizes).flat()),
    batchSize: batchSize === undefined ? 0 : check.integer(batchSize, 'batchSize', 1),
    carry: namesToCarry(options.carry ?? DEFAULTS.carry),
    threads: check.integer(options.threads ?? DEFAULTS.threads, 'threads'),
    precision: check.choice(options.precision ?? DEFAULTS.precision, 'precision', PRECISIONS),
    priority: check.choice(options.priority ?? DEFAULTS.priority, 'priority', PRIORITIES),
    preference: check.choice(options.preference ?? DEFAULTS.preference, 'preference', PREFERENCES),
    devices: devicesNamed(device === undefined ? undefined : [device]),
    reconnectTimeout: check.milliseconds(
      options.reconnectTimeout ?? DEFAULTS.reconnectTimeout,
      'reconnectTimeout',
    ),
  };
}

/**
 * @param {Handle} model
 * @param {ReturnType<typeof readOptions>} settings
 */
function createCompilation(model, settings) {
  const compilation = native.createCompilation(model, settings.devices);
  native.setThreads(compilation, settings.threads);
  native.setPrecision(compilation, settings.precision);
  native.setPriority(compilation, settings.priority);
  native.setPreference(compilation, settings.preference);
  if (settings.carry) native.carry(compilation);
  return compilation;
}

/**
 * @param {unknown} source
 * @param {ReturnType<typeof readOptions>} settings
 */
function importModel(source, { shapes, batchSize, carry }) {
  if (typeof source === 'string' || source instanceof URL) {
    return native.openTflite(resolve(check.path(source, 'the model')), shapes, batchSize, carry);
  }
  const view = isAnyArrayBuffer(source) ? new Uint8Array(source) : source;
  if (!ArrayBuffer.isView(view)) throw check.mustBe('the model', 'a path or a buffer', source);
  // Another thread reads the copy, which nobody can change or detach.
  return native.readTflite(bytesOf(view).slice(), shapes, batchSize, carry);
}

/**
 * @param {import('./addon').TfliteFile} file
 * @param {ReturnType<typeof readOptions>} settings
 */
function createEntry(file, settings) {
  const compile = (/** @type {Handle} */ model) => createCompilation(model, settings);
  return new Entry(file, new Session(file.model, compile, settings.reconnectTimeout));
}

/**
 * `shapes` describes the first entry's inputs, and so is not for the others.
 * @param {Handle} model
 * @param {string} name
 * @param {ReturnType<typeof readOptions>} settings
 */
function openSignature(model, name, settings) {
  return native.openSignature(model, name, new Uint32Array(0), settings.batchSize).then(
    (file) => createEntry(file, settings),
    (/** @type {Error} */ error) => error,
  );
}

/** @type {import('nnapid').load} */
async function load(source, options = {}) {
  const settings = readOptions(options);
  const file = await importModel(source, settings);
  const first = createEntry(file, settings);
  /** @type {Map<string, Entry | Error>} */
  const named = new Map();
  for (const name of new Set(file.signatures)) {
    named.set(name, name === file.signature ? first : await openSignature(file.model, name, settings));
  }
  // A model whose metadata is damaged still runs.
  const metadata = await native.readMetadata(file.model).catch((/** @type {Error} */ error) => error);
  const model = new LoadedModel(first, named, metadata);
  try {
    await first.compile();
    return model;
  } catch (error) {
    model.release();
    throw error;
  }
}

module.exports = { load };
