"""One small call of every public analysis. The property tests run them all."""

import numpy as np
import pandas as pd
from calls import Call
from studies import GENES

import rare_omics as ro
from rare_omics import (
    batch,
    differential,
    genetics,
    meta,
    mfa,
    mutations,
    networks,
    pathways,
    power,
    reference,
    risk,
    subtypes,
    survival,
)

MARKERS = """PTPRC CD163 CD68 CD84 MS4A4A ADAP2 CSF1R FPR3 KYNU PLA2G7 COL1A1 COL3A1 DCN
COL6A1 TAGLN ACTB GAPDH TP53 EGFR KRAS MYC"""


def data(s):
    segments = pd.DataFrame(
        {
            "sample": s.x.index.repeat(2),
            "chromosome": ["1", "17"] * 40,
            "start": 1,
            "end": 8_000_000,
            "value": s.x.iloc[:, :2].to_numpy().ravel(),
        }
    )
    places = pd.DataFrame({"chromosome": "1", "start": 10, "end": 900}, ["A", "B"])
    probes = pd.DataFrame(
        {"chromosome": "1", "position": 5, "genes": "A;B", "regions": "TSS200;Body"},
        s.few.columns,
    )
    symbols = ["TP53", "ENSG00000146648", "KRAS"]
    sheet = s.groups.map({"a": "tumour", "b": "normal"}).to_frame("sample_type")
    named = s.x.rename(columns=dict(zip(GENES, MARKERS.split(), strict=False)))
    return {
        "Cohort": s.cohort,
        "Cohort.join": s.cohort.then(
            "join", other=Call(ro.Cohort, layers={"new": s.few})
        ),
        "quality.check": Call(ro.quality.check, cohort=s.cohort),
        "quality.purity": Call(ro.quality.purity, data=named),
        "Cohort.subset": s.cohort.then("subset", patients=s.groups == "a"),
        "Cohort.with_layer": s.cohort.then("with_layer", name="new", table=s.counts),
        "gene_symbols": Call(ro.io.gene_symbols, ids=symbols),
        "to_symbols": Call(
            ro.io.to_symbols, table=s.x.iloc[:, :3].set_axis(symbols, axis=1)
        ),
        "split_normals": Call(ro.io.split_normals, table=s.few, sheet=sheet),
        "probes_to_genes": Call(ro.io.probes_to_genes, betas=s.few / 20, probes=probes),
        "segments_to_genes": Call(
            ro.io.segments_to_genes, segments=segments, genes=places
        ),
        "copy_number": Call(mutations.copy_number, data=segments),
        "segments_to_regions": Call(ro.io.segments_to_regions, segments=segments),
        "simulate.cohort": Call(
            ro.simulate.cohort, n=20, layers={"a": ro.simulate.Layer(features=9)}
        ),
    }


def planning(_):
    return {
        "power": Call(power.power, n=30, effect=0.5),
        "sample_size": Call(power.sample_size, effect=0.5),
        "detectable_effect": Call(power.detectable_effect, n=30),
        "curves": Call(power.curves, effects=[0.5, 1], n=[10, 40]),
        "events_needed": Call(power.events_needed, hazard_ratio=2.0),
    }


def outcomes(s):
    times = {"time": s.time, "event": s.event}
    sheet = s.clinical[["time", "age"]].assign(
        cause=s.event * (1 + (s.batch == "second"))
    )
    cohort = s.cohort.using(layers={"rna": s.few})
    fitted = {
        each.__name__: Call(each).then("fit", X=cohort)
        for each in (risk.Fusion, risk.Penalised, risk.Stepwise, risk.Components)
    }
    return {
        "kaplan_meier": Call(survival.kaplan_meier, **times, groups=s.groups),
        "logrank": Call(
            survival.logrank, **times, groups=s.groups, strata=s.batch, permutations=99
        ),
        "cox_scan": Call(
            survival.cox_scan, x=s.few, **times, covariates=s.age, strata=s.batch
        ),
        "cox": Call(survival.cox, data=s.clinical, formula="age + group"),
        "fine_gray": Call(survival.fine_gray, data=sheet, formula="age"),
        "cumulative_incidence": Call(
            survival.cumulative_incidence,
            time=s.time,
            cause=sheet["cause"],
            groups=s.groups,
        ),
        "rmst": Call(survival.rmst, **times, groups=s.groups, horizon=20),
        "landmark": Call(survival.landmark, **times, onset=s.age["age"] / 10, at=5),
        "cutpoint": Call(
            survival.cutpoint, **times, marker=s.age["age"], permutations=99
        ),
        "risk.evaluate": Call(
            risk.evaluate, cohort=cohort, model="ridge", folds=3, repeats=1
        ),
        "risk.path": Call(risk.path, X=s.few, y=s.groups, penalties=5, folds=3),
        "risk.validate": fitted["Penalised"].then("validate", X=cohort),
        **{
            f"{name}.predict": fit.then("predict", X=cohort)
            for name, fit in fitted.items()
        },
    }


def expression(s):
    compared = {"groups": s.groups, "covariates": s.age, "batch": s.batch}
    batches = {"batch": s.batch, "covariates": s.age}
    controls, patient = list(GENES[30:]), s.batch + s.batch.index.str[-1]
    return {
        "limma": Call(differential.limma, x=s.x, **compared),
        "voom": Call(differential.voom, counts=s.counts, **compared),
        "negative_binomial": Call(
            differential.negative_binomial, counts=s.counts, groups=s.groups
        ),
        "limma, repeats": Call(
            differential.limma, x=s.few, groups=s.batch, pairs=patient
        ),
        "logistic_scan": Call(differential.logistic_scan, x=s.few, outcome=s.event),
        "expressed": Call(differential.expressed, counts=s.counts, groups=s.groups),
        "library_sizes": Call(differential.library_sizes, counts=s.counts),
        "log_cpm": Call(differential.log_cpm, counts=s.counts),
        "combat": Call(batch.combat, x=s.x, **batches),
        "remove": Call(batch.remove, x=s.x, **batches),
        "diagnose": Call(
            batch.diagnose, x=s.x, batch=s.batch, groups=s.groups, permutations=19
        ),
        "ruvg": Call(batch.ruvg, x=s.counts, controls=controls, groups=s.groups),
        "ComBat": Call(batch.ComBat, batch=s.batch)
        .then("fit", X=s.x)
        .then("transform", X=s.x),
        "LinearRemoval": Call(batch.LinearRemoval, batch=s.batch).then(
            "fit_transform", X=s.x
        ),
        "RUVg": Call(batch.RUVg, controls=controls)
        .then("fit", X=s.counts)
        .then("transform", X=s.counts),
    }


def pooling(s):
    y, v, n = s.effects.iloc[:, :3], s.shares.iloc[:, :3], s.sizes
    effect, spread = y.iloc[:, 0], v.iloc[:, 0]
    return {
        "pool": Call(meta.pool, effects=y, variances=v),
        "pool, many features": Call(meta.pool, effects=s.effects, variances=s.shares),
        "meta.scan": Call(meta.scan, cohorts=s.cohort, layer="protein", by="batch"),
        "borrow": Call(meta.borrow, responders=n // 7, patients=n, threshold=0.2),
        "borrow_effects": Call(meta.borrow_effects, effects=effect, se=spread),
        "basket_trial": Call(
            meta.basket_trial, patients=n[:2] // 8, rates=0.4, threshold=0.2, trials=100
        ),
        "mantel_haenszel": Call(
            meta.mantel_haenszel, events1=n // 4, n1=n, events2=3, n2=20
        ),
        "regress": Call(meta.regress, effects=effect, variances=spread, moderators=n),
        "meta.combine_p": Call(
            meta.combine_p, p=v, method="stouffer", weights=n, signs=y
        ),
        "combine_ranks": Call(meta.combine_ranks, scores=s.effects, method="sum"),
        "fisher_z": Call(meta.fisher_z, r=v, n=n),
        "hedges_g": Call(meta.hedges_g, mean1=y, sd1=v, n1=n, mean2=0, sd2=1, n2=20),
        "log_odds_ratio": Call(
            meta.log_odds_ratio, events1=n // 4, n1=n, events2=3, n2=20
        ),
        "log_hazard_ratio": Call(
            meta.log_hazard_ratio, ratio=v, ci_low=v / 2, ci_high=v * 2
        ),
    }


def gene_sets(s):
    study = {"x": s.x, "outcome": s.groups, "sets": s.sets}
    shuffled = study | {"permutations": 19}
    factors = Call(mfa.fit, data=s.cohort)
    padma = Call(pathways.padma, cohort=s.cohort, sets=s.sets)
    return {
        "analyse": Call(
            pathways.analyse,
            **shuffled | {"x": s.cohort, "outcome": "survival"},
            layer="rna",
        ),
        "camera": Call(pathways.camera, **study, covariates=s.age),
        "global_test": Call(pathways.global_test, **shuffled, covariates=s.age),
        "pathways.combine_p": Call(pathways.combine_p, **shuffled, method="fisher"),
        "gsea_samples": Call(pathways.gsea_samples, **shuffled),
        "gsea": Call(
            pathways.gsea, ranks=s.effects.iloc[0], sets=s.sets, population=20
        ),
        "ora": Call(
            pathways.ora, genes=list(GENES[:9]), sets=s.sets, universe=list(GENES)
        ),
        "ssgsea": Call(pathways.ssgsea, x=s.x, sets=s.sets),
        "padma": padma,
        "padma.pathway": padma.then("pathway", name="set 0"),
        "padma.patient": padma.then("patient", patient="P05"),
        "padma.scan": padma.then("scan", outcome=s.groups),
        "padma.transform": padma.then("transform", cohort={"rna": s.x}),
        "mfa.fit": factors,
        "mfa.transform": factors.then("transform", data={"rna": s.x}),
        "mfa.impute": Call(mfa.impute, data=s.cohort, n_imputations=5),
    }


def graphs(s):
    modules = Call(networks.wgcna, x=s.x, min_size=8)
    adjacency = Call(networks.adjacency, x=s.few, power=6)
    return {
        "correlations": Call(networks.correlations, x=s.few),
        "partial_correlations": Call(networks.partial_correlations, x=s.few),
        "adjacency": adjacency,
        "topological_overlap": Call(
            networks.topological_overlap, adjacency=adjacency.value
        ),
        "soft_threshold": Call(networks.soft_threshold, x=s.x),
        "relevance": Call(networks.relevance, x=s.few, covariates=s.age),
        "ggm": Call(networks.ggm, x=s.x.iloc[:, :16]),
        "glasso": Call(networks.glasso, x=s.few, penalty=0.2),
        "bayesian_network": Call(networks.bayesian_network, x=s.few, rounds=2),
        "wgcna": modules,
        "wgcna.transform": modules.then("transform", x=s.x),
        "eigengenes": Call(
            networks.eigengenes,
            x=s.few,
            modules=pd.Series([1, 1, 1, 2, 2, 2], s.few.columns),
        ),
        "module_traits": Call(
            networks.module_traits,
            fit=modules,
            traits=s.age,
            time=s.time,
            event=s.event,
        ),
        "module_stability": Call(networks.module_stability, fit=modules, rounds=2),
        "module_preservation": Call(
            networks.module_preservation, fit=modules, x=s.x.iloc[:20], permutations=20
        ),
    }


def normal_tissue(s):
    tables = {"tumors": s.counts, "normals": s.normals}
    signature = Call(reference.signature, **tables)
    encoder = Call(reference.encoder, samples=s.counts, method="pca", size=3)
    return {
        "reference.select": Call(
            reference.select, **tables, sites=s.sites, resamples=5
        ),
        "signature": signature,
        "concordance": Call(
            reference.concordance, signatures=signature, baseline=signature
        ),
        "reference.quality_control": Call(
            reference.quality_control, samples=s.counts, purity=s.age["age"] / 200 + 0.6
        ),
        "encoder": encoder,
        "encoder.transform": encoder.then("transform", samples=s.normals),
    }


def families(s):
    alone = {"pedigree": s.pedigree}
    modelled = alone | {"model": s.trait}
    rates = pd.Series([5.0, 80, 300], [0, 30, 60])
    return {
        "kinship": s.pedigree.then("kinship"),
        "recurrence_risk": Call(genetics.recurrence_risk, **alone, prevalence=0.01),
        "standardised_incidence": Call(
            genetics.standardised_incidence, **alone, rates=rates
        ),
        "kinship_test": Call(genetics.kinship_test, **alone, permutations=19),
        "segregation": Call(
            genetics.segregation,
            **alone,
            models="dominant",
            frequency=0.01,
            phenocopy=0.02,
        ),
        "log_likelihood": Call(genetics.log_likelihood, **modelled),
        "carrier_probabilities": Call(genetics.carrier_probabilities, **modelled),
        "cosegregation": Call(genetics.cosegregation, **modelled),
        "linkage": Call(genetics.linkage, **modelled, thetas=[0.01, 0.2]),
        "expected_lod": Call(genetics.expected_lod, **modelled, n_simulations=3),
        "allele_sharing": Call(genetics.allele_sharing, **alone, n_simulations=19),
        "tdt": Call(genetics.tdt, families=s.pedigree),
        "simulate_families": Call(
            genetics.simulate_families, model=s.trait, families=1
        ),
    }


def variants(s):
    study = {"genotypes": s.genotypes, "status": s.status}
    genes = {"A": ["v1", "v2"], "B": ["v3", "v4"]}
    return {
        "association": Call(genetics.association, **study),
        "burden": Call(genetics.burden, **study, genes=genes, max_frequency=0.5),
        "genetics.quality_control": Call(genetics.quality_control, **study),
        "ancestry": Call(genetics.ancestry, genotypes=s.genotypes, components=2),
        "relatedness": Call(genetics.relatedness, genotypes=s.genotypes),
        "align_alleles": Call(genetics.align_alleles, studies=s.scans),
        "pool_associations": Call(genetics.pool_associations, studies=s.scans),
        "hardy_weinberg": Call(genetics.hardy_weinberg, counts=(30, 12, 4)),
        "genomic_inflation": Call(
            genetics.genomic_inflation,
            z=s.effects.stack().droplevel(0).reset_index(drop=True),
        ),
        "simulate_study": Call(
            genetics.simulate_study, cases=5, controls=5, variants=9
        ),
    }


def subtyping(s):
    two = {"cohort": s.cohort, "k": 2}
    fit = Call(subtypes.icluster, **two)
    return {
        "discover": Call(subtypes.discover, cohort=s.cohort, max_k=2),
        "icluster": fit,
        "icluster.predict": fit.then("predict", cohort=s.cohort),
        "coca": Call(subtypes.coca, **two, layer_k=2, rounds=10),
        "consensus": Call(subtypes.consensus, **two, max_k=2, rounds=10, nulls=2),
        "intnmf": Call(subtypes.intnmf, **two, starts=2),
        "jnmf": Call(subtypes.jnmf, **two, starts=2),
        "inmf": Call(subtypes.inmf, **two, starts=2),
        "isubgen": Call(subtypes.isubgen, **two, rounds=10),
        "snf": Call(subtypes.snf, **two),
        "compare": Call(
            subtypes.compare, **two, methods=["icluster", "snf"], repeats=2, max_k=2
        ),
    }


def clustering_steps(s):
    layers = {"rna": s.x.iloc[4:], "protein": s.protein}
    reduced = Call(subtypes.reduced_features, layers=layers)
    votes = s.clinical[["group", "batch"]].assign(again=s.groups)
    few = {"k": 2, "max_k": 2, "rounds": 10}
    return {
        "consensus_cluster": Call(
            subtypes.consensus_cluster, table=s.x, **few, nulls=2
        ),
        "cluster_of_clusters": Call(subtypes.cluster_of_clusters, labels=votes, **few),
        "integrative_similarity": Call(subtypes.integrative_similarity, layers=layers),
        "consensus_similarity": Call(
            subtypes.consensus_similarity, layers=layers, repeats=2
        ),
        "reduced_features": reduced,
        "combine_features": Call(subtypes.combine_features, reduced=reduced),
    }


def known_subtypes(s):
    labelled = {"cohort": s.cohort, "labels": s.groups}
    four = labelled | {"labels": s.groups + s.batch}
    transfer = Call(subtypes.transfer, cohort=s.x, labels=s.groups, folds=3)
    fit = Call(subtypes.icluster, cohort=s.cohort, k=2)
    return {
        "clinical_table": Call(subtypes.clinical_table, **labelled),
        "agreement": Call(subtypes.agreement, **labelled, published=s.batch),
        "markers": Call(subtypes.markers, **labelled, layer="rna", built_from=[]),
        "subtypes.pathways": Call(
            subtypes.pathways, **labelled, sets=s.sets, layer="rna"
        ),
        "alterations": Call(
            subtypes.alterations,
            cohort=Call(ro.Cohort, layers={"mutations": s.mutations}),
            labels=s.groups,
        ),
        "characterise": Call(subtypes.characterise, **labelled, sets=s.sets),
        "heatmap": Call(subtypes.heatmap, **labelled, clinical="age").then("get_dpi"),
        "describe_axes": Call(
            subtypes.describe_axes, cohort=s.cohort, fit=fit, sets=s.sets
        ),
        "prognosis": Call(subtypes.prognosis, **labelled),
        "patient.profile": Call(
            ro.patient.profile, cohort=s.cohort, patient="P07", fit=fit, sets=s.sets
        ),
        "transfer": transfer,
        "transfer.predict": transfer.then("predict", data=s.x),
        "validate": Call(
            subtypes.validate,
            **labelled,
            external=Call(ro.Cohort, layers={"rna": s.x.rename("new {}".format)}),
            draws=19,
        ),
        "aggregate": Call(subtypes.maskmeans.aggregate, **four),
        "split": Call(subtypes.maskmeans.split, **labelled, max_k=3, starts=2),
        "merge_tree": Call(subtypes.maskmeans.merge_tree, **four),
        "split_tree": Call(
            subtypes.maskmeans.split_tree, **labelled, max_k=3, starts=2
        ),
    }


def somatic(s):
    few = {"mutations": s.mutations.iloc[:, 9:15]}
    changes = np.resize(["p.R175H", "p.R273C", "p.R175H", "p.W53*"], len(s.x))
    maf = pd.DataFrame({"sample": s.x.index, "gene": "TP53", "HGVSp_Short": changes})
    network = pd.DataFrame({"source": GENES[:-1], "target": GENES[1:]})
    return {
        "as_table": Call(mutations.as_table, mutations=s.mutations),
        "frequencies": Call(mutations.frequencies, **few),
        "mutations.burden": Call(mutations.burden, **few),
        "interactions": Call(mutations.interactions, **few),
        "mutations.compare": Call(mutations.compare, **few, groups=s.groups),
        "oncoplot": Call(mutations.oncoplot, **few).then("get_dpi"),
        "lollipop": Call(mutations.lollipop, mutations=maf, gene="TP53").then(
            "get_ylim"
        ),
        "simulate_mutations": Call(
            subtypes.simulate_mutations,
            network=network,
            n=20,
            pathway_size=10,
            burden=5,
        ),
        "nbs": Call(
            subtypes.nbs,
            mutations=s.mutations,
            network=network,
            k=2,
            rounds=10,
            min_mutations=1,
            controls=False,
        ),
    }


AREAS = (
    data,
    planning,
    outcomes,
    expression,
    pooling,
    gene_sets,
    graphs,
    normal_tissue,
    families,
    variants,
    subtyping,
    clustering_steps,
    known_subtypes,
    somatic,
)


def catalogue(study):
    """Every call by name, on the inputs of one `Study`."""
    return {name: call for area in AREAS for name, call in area(study).items()}
