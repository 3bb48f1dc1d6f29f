'use strict';

const { resolve } = require('node:path');

const check = require('./checks');
const { PRECISIONS, codes } = require('./constants');
const { checkView } = require('./elements');
const { Burst, Execution } = require('./execution');
const { native } = require('./native');
const { Releasable, Resource } = require('./resource');

/** @typedef {import('nnapid').Compilation} Api */

/** @implements {Api} */
class Compilation extends Releasable {
  #resource;
  #signature;

  /**
   * @param {import('./addon').Handle} handle
   * @param {import('./execution').Signature} signature
   */
  constructor(handle, signature) {
    super();
    this.#resource = new Resource('compilation', handle);
    this.#signature = signature;
  }

  /** @type {Api['setPreference']} */
  setPreference(code) {
    native.setPreference(this.#resource.open, check.integer(code, 'the preference'));
  }

  /** @type {Api['setPriority']} */
  setPriority(code) {
    native.setPriority(this.#resource.open, check.integer(code, 'the priority'));
  }

  /** @type {Api['setTimeout']} */
  setTimeout(time) {
    native.setCompilationTimeout(this.#resource.open, check.milliseconds(time, 'the timeout'));
  }

  /** @type {Api['setCaching']} */
  setCaching(directory, token = new Uint8Array(codes.BYTE_SIZE_OF_CACHE_TOKEN)) {
    checkView(token, 'uint8', [codes.BYTE_SIZE_OF_CACHE_TOKEN], 'the cache token');
    const folder = resolve(check.path(directory, 'the cache directory'));
    native.setCaching(this.#resource.open, folder, token);
  }

  /** @type {Api['setPrecision']} */
  setPrecision(precision) {
    native.setPrecision(this.#resource.open, check.choice(precision, 'precision', PRECISIONS));
  }

  /** @type {Api['setThreads']} */
  setThreads(count) {
    native.setThreads(this.#resource.open, check.integer(count, 'threads'));
  }

  finish() {
    return this.#resource.finish(native.finishCompilation, 'failed');
  }

  /** @type {Api['describe']} */
  async describe() {
    return JSON.parse(await native.describe(this.#resource.finished));
  }

  async createExecution() {
    return new Execution(this.#resource, this.#signature);
  }

  async createBurst() {
    return new Burst(await native.createBurst(this.#resource.finished));
  }

  release() {
    this.#resource.release();
  }
}

module.exports = { Compilation };
