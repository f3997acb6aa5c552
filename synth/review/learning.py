"""Learning from verdicts which pairs are bad.

A logistic regression over the pairs' traits (donor, host, object, signals, words) corrects the noise score. With no
verdicts it ranks as the score does; each flag then lifts the pairs that resemble the flagged one.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

HASH_BUCKETS = 2**22
WORD_WEIGHT = 0.35  # a pair has dozens of words, which together should count for no more than its other traits
PENALTY = 0.5
ITERATIONS = 30


def trait_matrix(hashes: Sequence[bytes]) -> sparse.csr_array:
    """(pairs, HASH_BUCKETS), from `traits.trait_hashes`."""
    columns = (np.frombuffer(b"".join(hashes), dtype="<u4") % HASH_BUCKETS).astype(np.int32)
    starts = np.cumsum([0, *map(len, hashes)], dtype=np.int32) // 4
    values = np.where(columns & 1, np.float32(WORD_WEIGHT), np.float32(1))
    return sparse.csr_array((values, columns, starts), shape=(len(hashes), HASH_BUCKETS))


def learned_risk(
    traits: sparse.csr_array, noise: NDArray[np.float64], judged: NDArray[np.intp], flagged: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """The log-odds that each pair would be flagged, given that of the pairs `judged`, those in `flagged` were."""
    prior: NDArray[np.float64] = special.logit(0.02 + 0.96 * noise)
    if not len(judged):
        return prior
    seen = traits[judged]
    buckets, columns = np.unique(seen.indices, return_inverse=True)
    seen = sparse.csr_array((seen.data.astype(np.float64), columns, seen.indptr), shape=(len(judged), len(buckets)))
    seen_prior = prior[judged]

    def loss_and_gradient(parameters: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        # The score's weight stays positive: a few accepted pairs at the top must not turn the queue over.
        bias, scaled_prior, weights = parameters[0], np.exp(parameters[1]) * seen_prior, parameters[2:]
        logits = bias + scaled_prior + seen @ weights
        errors = special.expit(logits) - flagged
        loss = np.sum(np.logaddexp(0, logits) - flagged * logits) + PENALTY / 2 * parameters @ parameters
        return loss, np.concatenate([[errors.sum(), errors @ scaled_prior], errors @ seen]) + PENALTY * parameters

    start = np.zeros(len(buckets) + 2)
    fitted = optimize.minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS}).x
    weights = np.zeros(HASH_BUCKETS, np.float32)
    weights[buckets] = fitted[2:]
    risk: NDArray[np.float64] = fitted[0] + np.exp(fitted[1]) * prior + traits @ weights
    return risk
