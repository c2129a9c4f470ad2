// How far two profilers agree on which functions take the time.

import { printRow } from './measure.js';

const TOP_FUNCTIONS = 20;

/** From a map of counts to one of percentages. */
export function toShares(counts) {
    const total = [...counts.values()].reduce((sum, count) => sum + count, 0);
    return new Map([...counts].map(([key, count]) => [key, (100 * count) / total]));
}

export function printAgreement(ours, theirs, measure = 'self time') {
    const top = (shares) => [...shares].sort((a, b) => b[1] - a[1]).slice(0, TOP_FUNCTIONS);
    const gaps = [...top(ours), ...top(theirs)].map(([key]) => {
        const [mine, peers] = [ours.get(key) ?? 0, theirs.get(key) ?? 0];
        return { key, mine, peers, gap: Math.abs(mine - peers) };
    });
    const { key, mine, peers, gap } = gaps.sort((a, b) => b.gap - a.gap)[0];
    const detail = `${key}: ${mine.toFixed(1)}% and ${peers.toFixed(1)}%`;
    printRow(`largest gap in the top ${TOP_FUNCTIONS} by ${measure}`, `${gap.toFixed(1)} points`, detail);
}
