// The `boltzmann` op in JavaScript, written straight from the formulas in ../porting.md.
//
//   node boltzmann.mjs vectors.jsonl     # compares itself with the vendored outputs
//   pm-reference vectors --no-answers | node boltzmann.mjs | pm-reference check - --ops boltzmann
//
// It needs Node.js 26.
import { readFileSync } from "node:fs";

const range = (n) => [...Array(n).keys()];
const sum = (items, term) => items.reduce((total, item, i) => total + term(item, i), 0);

function boltzmann({ weights: w, outputs, tau, patterns, probabilities }) {
  const inputs = patterns[0].length;
  const free = w.length - inputs;
  const p = probabilities.map((weight) => weight / sum(probabilities, (q) => q));

  // State k spells k in binary with -1 for 0, so its leading bits are the outputs' state alpha.
  const states = range(2 ** free).map((k) => range(free).map((i) => ((k >> (free - 1 - i)) & 1 ? 1 : -1)));
  const alpha = (k) => k >> (free - outputs);
  const units = patterns.map((x) => states.map((state) => [...x, ...state]));

  // Eq. 2.2 and eq. 2.3.
  const joint = units.map((all) => {
    const energies = all.map((S) => -0.5 * sum(w, (row, i) => sum(row, (wij, j) => wij * S[i] * S[j])));
    const minEnergy = energies.reduce((a, b) => Math.min(a, b));
    const terms = energies.map((H) => Math.exp(-tau * (H - minEnergy)));
    const Z = sum(terms, (term) => term);
    return terms.map((term) => term / Z);
  });

  // Eq. 2.4.
  const alphas = range(2 ** outputs);
  const conditional = joint.map((row) => alphas.map((a) => sum(row, (P, k) => (alpha(k) === a ? P : 0))));
  const marginal = alphas.map((a) => sum(p, (pg, g) => pg * conditional[g][a]));
  const L = conditional.map((row, g) => row.map((P, a) => (p[g] * P > 0 ? Math.log(P / marginal[a]) : 0)));
  const mutual_information = sum(p, (pg, g) => pg * sum(conditional[g], (P, a) => P * L[g][a]));

  // Eq. 2.6 and eq. 2.7, with tau in place of tau / 2: i and j weight one weight.
  const derivative = (i, j) =>
    tau * sum(p, (pg, g) => {
      const product = (k) => units[g][k][i] * units[g][k][j];
      const mean = sum(joint[g], (P, k) => P * product(k));
      return pg * sum(joint[g], (P, k) => P * L[g][alpha(k)] * (product(k) - mean));
    });
  const gradient = w.map((row, i) => row.map((_, j) => (i === j || Math.max(i, j) < inputs ? 0 : derivative(i, j))));

  return { joint, conditional, mutual_information, gradient };
}

function isClose(actual, expected) {
  if (Array.isArray(expected)) {
    return actual.length === expected.length && expected.every((part, i) => isClose(actual[i], part));
  }
  return Math.abs(actual - expected) <= 1e-5 + 1e-4 * Math.abs(expected);
}

const vectorsPath = process.argv[2];
const lines = readFileSync(vectorsPath ?? 0, "utf8").split("\n").filter((line) => line.trim());
const cases = lines.map((line) => JSON.parse(line)).filter(({ op }) => op === "boltzmann");

if (vectorsPath) {
  const failures = cases.filter(({ input, output }) => {
    const actual = boltzmann(input);
    return !Object.keys(actual).every((name) => !(name in output) || isClose(actual[name], output[name]));
  });
  failures.forEach(({ id }) => console.log(`wrong: ${id}`));
  console.log(`${cases.length - failures.length} of ${cases.length} agree`);
  process.exitCode = failures.length === 0 && cases.length > 0 ? 0 : 1;
} else {
  cases.forEach((testCase) => console.log(JSON.stringify({ ...testCase, output: boltzmann(testCase.input) })));
}
