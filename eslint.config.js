'use strict';

const js = require('@eslint/js');
const globals = require('globals');

const webmlTestGlobals = [
  'navigator',
  'chai',
  'options',
  'product',
  'getPreferenceCode',
  'almostEqualCTS',
  'almostEqualCTSQuant8',
];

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
    languageOptions: {
      globals: {
        ...globals.mocha,
        ...Object.fromEntries(webmlTestGlobals.map((name) => [name, 'readonly'])),
      },
    },
  },
];
