// lint.js TURNS: has eslint check some of its own rules. One more rule calls audit(), for TURNS
// at each function.

import { readFileSync, readdirSync } from 'node:fs';
import { Linter } from 'eslint';

const RULES = new URL('../../node_modules/eslint/lib/rules/', import.meta.url);
const turns = Number(process.argv[2]);
let sum = 1;

function audit() {
    for (let i = 0; i < turns; i++) sum = (Math.imul(sum, 31) + (sum >> 7)) & 0xfffffff;
}

const config = {
    plugins: { own: { rules: { audit: { create: () => ({ FunctionDeclaration: audit }) } } } },
    rules: { 'own/audit': 1, indent: 1, 'no-unused-vars': 1 },
};
const linter = new Linter();
for (const name of readdirSync(RULES).slice(0, 12)) linter.verify(readFileSync(new URL(name, RULES), 'utf8'), config);
