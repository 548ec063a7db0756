"""The Cox and logistic solvers are separate on purpose, and must agree."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit

from rare_omics.differential.logistic import LogisticModels
from rare_omics.genetics._case_control.logistic import fit_each
from rare_omics.risk.outcomes import Outcome
from rare_omics.risk.solver import Solver
from rare_omics.subtypes._factor_model import likelihoods
from rare_omics.subtypes._inputs.preparation import _regress
from rare_omics.survival.cox_solver import CoxModels, RiskSets
from rare_omics.survival.newton import maximise

seeds, N = st.integers(0, 2**32 - 1), 120


def patients(rng):
    """A genotype and two covariates, in rows, and the linear predictor."""
    x = np.vstack([rng.binomial(2, 0.4, N), rng.normal(size=(2, N))])
    return x, rng.uniform(-0.6, 0.6, 3) @ x


def penalised_fit(outcome, x, ridge=0.0):
    everyone = np.ones((1, N))
    return Solver(outcome, x, ridge, x[:0], everyone, everyone[0], tolerance=1e-14)


@given(seeds, st.sampled_from([1, 9]))
def test_the_two_cox_solvers_agree(seed, digits):
    x, eta = patients(rng := np.random.default_rng(seed))
    time = rng.exponential(np.exp(-eta)).round(digits)  # one digit makes many ties
    order = np.argsort(-time)
    x, time, event = x[:, order], time[order], 1.0 * (rng.random(N) < 0.7)
    risk = RiskSets(time, event, ties="breslow")
    models = CoxModels(risk, x[:1].T, x[1:].T, np.ones((N, 1), bool))
    scan, converged = maximise(models, models.at(np.zeros((1, 3))))
    fit = penalised_fit(Outcome(time, event), x)
    assert converged.all()
    assert_allclose(fit.gamma, scan.beta, atol=1e-5)
    assert_allclose(fit.loglik, scan.loglik, rtol=1e-9)


@given(seeds)
def test_the_five_logistic_solvers_agree(seed):
    x, eta = patients(rng := np.random.default_rng(seed))
    y = 1.0 * (rng.random(N) < expit(eta))
    outcome, design = Outcome(1 - y, y, ("no", "yes")), np.vstack([x, np.ones(N)])
    plain = penalised_fit(outcome, x).coefficients[0]

    starts, calls = np.zeros((1, 4)), x[:1].astype(np.int8)
    by_variant = fit_each(calls, design[1:], y, starts, False, np.array([1e-7]))
    assert_allclose(by_variant[0], plain[0], atol=1e-5)

    scan = LogisticModels(y, x[:1].T, design[1:].T, np.ones((N, 1), bool))
    assert_allclose(maximise(scan, scan.at(starts))[0].beta[0], plain, atol=1e-5)

    # The subtypes' regression has its intercept first, and a ridge of 0.1.
    by_feature = _regress(y[:, None], np.roll(design, 1, axis=0).T, logistic=True)
    ridged = penalised_fit(outcome, x, 0.1).coefficients[0]
    assert_allclose(np.roll(by_feature[:, 0], -1), ridged, atol=1e-4)

    # In the factor model, the maximum must be a fixed point of the linearisation.
    block = likelihoods.Block(
        np.arange(N), y[:, None], np.ones(1), events=y[:, None], offset=np.zeros((N, 1))
    )
    slopes = plain[:3, None] / likelihoods.LOGIT_SCALE
    loadings = likelihoods.Loadings.blank(3, 1)._replace(
        mean=slopes, intercept=plain[3:]
    )
    working, moved = likelihoods.linearise(block, loadings, x.T, recentre=True)
    again = np.linalg.solve(x @ (working.curvature * x.T), x @ working.response)
    assert_allclose(again, slopes, atol=1e-5)
    assert_allclose(moved.intercept, plain[3:], atol=1e-5)
