'use strict';

const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  { ignores: ['build/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: 'error',
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      strict: ['error', 'safe'],
    },
  },
  { files: ['**/*.js'], languageOptions: { sourceType: 'commonjs' } },
  {
    files: ['js_tests/**', 'test_generator/**'],
    languageOptions: { globals: globals.mocha },
  },
  // The generated tests' helpers also load as browser scripts, where strictness goes by function.
  { files: ['test_generator/**'], rules: { strict: 'off' } },
];
