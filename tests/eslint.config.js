// Paths are relative to the top of the project, where `make lint` runs eslint.

import js from '@eslint/js';
import globals from 'globals';

export default [
    js.configs.recommended,
    {
        languageOptions: { ecmaVersion: 2022, globals: globals.browser },
        rules: {
            eqeqeq: 'error',
            'no-eval': 'error',
            'no-implied-eval': 'error',
            'no-new-func': 'error',
            'no-shadow': 'error',
            'no-throw-literal': 'error',
            'no-var': 'error',
            'prefer-const': 'error',
        },
    },
    // Tests run in Node, and hand functions to the browser.
    { files: ['tests/**'], languageOptions: { globals: globals.node } },
];
