// The part that profiles real interpreted programs: the slowdown, and the result beside a peer's.

import { join } from 'node:path';
import { printAgreement, toShares } from './agreement.js';
import { ROOT, isInstalled, race, shell } from './measure.js';

const WORKLOADS = join(ROOT, 'tests/bench/interpreted');
const PYTHON = '/usr/bin/python3 -B';
/** A peer is stopped after this long. */
const CAP_SECONDS = 40;

/** Each frame becomes "function file", as the tools qualify both in their own ways. */
const baseName = (path) => path.replace(/.*\//, '').replace(/:\d+$/, '');
const PY_SPY = {
    tool: 'py-spy',
    record: (rate, command) =>
        `py-spy record --subprocesses --nolineno -r ${rate} -f raw -o peer.folded -- ${command}`,
    ours: (frame) => /^(?:.*\.)?(.+?) \((.*)\)$/.exec(frame),
    theirs: (frame) => /^(\S+) \((.*)\)$/.exec(frame),
};
/** rbspy gives no file for this one. */
const RUBYGEMS_REQUIRE = 'require - /kernel_require.rb';
const RBSPY = {
    tool: 'rbspy',
    record: (rate, command) =>
        `rbspy record --silent -r ${rate} --format collapsed -f peer.folded --raw-file peer.gz -- ${command}`,
    ours: (frame) => /^(?:.*[#. ])?(.+?) \((.*)\)$/.exec(frame),
    theirs: (frame) => /^(?:.*[#. ])?(\S+) - (\/.*)$/.exec(frame.replace('require - unknown', RUBYGEMS_REQUIRE)),
};

const PROGRAMS = [
    {
        name: 'fib(36) in Python',
        command: `${PYTHON} -c 'f = lambda n: n if n < 2 else f(n - 1) + f(n - 2); f(36)'`,
        peer: PY_SPY,
        isTimedOnly: true,
    },
    {
        name: 'A Django site under gunicorn',
        has: `${PYTHON} -c 'import django, gunicorn'`,
        command: `${PYTHON} "${WORKLOADS}/shop.py" 1500`,
        // Not the visitor, which py-spy often takes for running as it waits.
        only: /gunicorn\//,
        peer: PY_SPY,
    },
    {
        name: 'A numpy job',
        has: `${PYTHON} -c 'import numpy'`,
        command: `${PYTHON} "${WORKLOADS}/arrays.py" 150`,
        peer: PY_SPY,
    },
    {
        name: 'rdoc',
        has: 'type -P rdoc',
        command: 'ruby /usr/bin/rdoc -q --dry-run -o rdoc /usr/lib/ruby/3.*/{net,rubygems}',
        peer: RBSPY,
    },
];

/** The percentage that each function is the innermost interpreted one of. */
function selfShares(folded, parse, only = /./) {
    const counts = new Map();
    for (const [, stack, count] of folded.matchAll(/^([^#].*) (\d+)$/gm)) {
        const leaf = stack.split(';').map(parse).findLast(Boolean);
        if (!leaf || !only.test(stack)) continue;
        const key = `${leaf[1]} ${baseName(leaf[2])}`;
        counts.set(key, (counts.get(key) ?? 0) + Number(count));
    }
    return toShares(counts);
}

function printResult({ command, peer, only }) {
    const folded = shell(`prec -- ${command} 2>messages | pcollapse --count`);
    console.log(`  ${shell('tail -n 1 messages').trim()}`);
    if (!peer || !isInstalled(peer.tool)) return;
    const theirs = shell(`${peer.record(200, command)} >&2; cat peer.folded`);
    printAgreement(selfShares(folded, peer.ours, only), selfShares(theirs, peer.theirs, only));
}

function printSlowdown({ name, command, peer }) {
    // py-spy fails to wait for a program that has ended, so it is judged by its output.
    const withPeer = (rate) => ({
        name: `${peer.tool} at ${rate} Hz`,
        command: `${peer.record(rate, command)} || test $? = 1 -a -s peer.folded`,
        needs: [peer.tool],
        cap: CAP_SECONDS,
    });
    race(name, [
        { name: 'the bare program', command },
        { name: 'prec at 997 Hz, to SVG', command: `prec -q -- ${command} | pcollapse | pflame` },
        ...(peer ? [100, 997].map(withPeer) : []),
    ]);
}

export function interpreters() {
    for (const program of PROGRAMS) {
        if (shell(`${program.has ?? 'true'} >/dev/null 2>&1 || echo lacking`)) {
            console.log(`${program.name}: skipped, as it is not installed`);
            continue;
        }
        printSlowdown(program);
        if (!program.isTimedOnly) printResult(program);
    }
}
