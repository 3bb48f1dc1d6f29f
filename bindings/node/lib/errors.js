'use strict';

class NnapidError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}
NnapidError.prototype.name = 'NnapidError';

/** @param {string} message */
const badData = (message) => new NnapidError('BAD_DATA', message);

/** @param {string} message */
const badState = (message) => new NnapidError('BAD_STATE', message);

/**
 * @param {unknown} error
 * @param {...string} codes
 */
const hasCode = (error, ...codes) => error instanceof NnapidError && codes.includes(error.code);

module.exports = { NnapidError, badData, badState, hasCode };
