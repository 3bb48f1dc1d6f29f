'use strict';

const { NnapidError } = require('./errors');

const LONGEST_TIMER = 2 ** 31 - 1;

/**
 * One listener serves all the work on a signal, because Node warns of a leak past ten.
 * @type {WeakMap<AbortSignal, Set<() => void>>}
 */
const callbacksBySignal = new WeakMap();

/**
 * @param {AbortSignal} signal Not aborted yet.
 * @param {() => void} callback
 * @returns {() => void} Stops listening.
 */
function onAbort(signal, callback) {
  const callbacks = callbacksBySignal.get(signal) ?? new Set();
  if (!callbacksBySignal.has(signal)) {
    callbacksBySignal.set(signal, callbacks);
    signal.addEventListener('abort', () => callbacks.forEach((each) => each()), { once: true });
  }
  callbacks.add(callback);
  return () => callbacks.delete(callback);
}

/**
 * Settles as `work` does, or rejects with the signal's reason as soon as that aborts.
 * @template T
 * @param {Promise<T>} work
 * @param {AbortSignal | undefined} signal Not aborted yet.
 * @param {() => void} [stop] Asks the work to end.
 * @returns {Promise<T>}
 */
function abortable(work, signal, stop) {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const forget = onAbort(signal, () => {
      stop?.();
      reject(signal.reason);
    });
    work.finally(forget).then(resolve, reject);
  });
}

/**
 * A signal that also aborts after `timeout`, wherever the run is waiting by then.
 * @param {AbortSignal | undefined} signal
 * @param {number} timeout
 */
function withTimeout(signal, timeout) {
  const controller = new AbortController();
  const expire = () =>
    controller.abort(
      new NnapidError('MISSED_DEADLINE_TRANSIENT', `the run took longer than ${timeout} ms`),
    );
  const timer = setTimeout(expire, Math.min(timeout, LONGEST_TIMER));
  const forget = signal && onAbort(signal, () => controller.abort(signal.reason));
  return {
    signal: controller.signal,
    clear() {
      clearTimeout(timer);
      forget?.();
    },
  };
}

module.exports = { abortable, withTimeout };
