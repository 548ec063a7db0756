"""Every timed job: its name, input and call, and its peers."""

import subprocess
import sys

import numpy as np

import rare_omics as ro
from scoreboard import inputs as on
from scoreboard import rivals
from scoreboard.table import Job, Recorded


def command(d, *arguments):
    program = "import sys; from rare_omics.cli import main; sys.exit(main())"
    output = ["-o", d.folder / "report.html", "--jobs", "1"]
    subprocess.run([sys.executable, "-c", program, *arguments, *output], check=True)


def draw(plot):
    import matplotlib.pyplot as plt

    plot.figure.canvas.draw()
    plt.close(plot.figure)


def fuse(d):
    from rare_omics.subtypes._inputs.distances import distance_matrix
    from rare_omics.subtypes._snf import fusion

    squares = [np.float32(distance_matrix(x) ** 2) for x in d.arrays]
    networks = [
        fusion.Network(np.arange(len(x)), fusion.affinity(x, 20), 20) for x in squares
    ]
    vectors = fusion.spectrum(fusion.fuse_networks(networks), 4)[1]
    return fusion.spectral_labels(vectors, 3, np.random.default_rng(0))


def layers(d):
    return {f"layer {number}": on.named(x) for number, x in enumerate(d.arrays)}


def maskmeans(seconds):
    return [Recorded("R maskmeans", seconds, 0.23)]


TABLE = [
    # The command, the report and the readers
    Job(
        "rare-omics demo",
        on.NOTHING,
        lambda d: command(d, "demo"),
        command=True,
    ),
    Job(
        "rare-omics report",
        on.ANALYSED,
        lambda d: command(d, "report", d.folder / "study"),
        command=True,
    ),
    Job(
        "rare-omics report, 250 patients",
        on.LARGE,
        lambda d: command(d, "report", d.folder / "study"),
        command=True,
    ),
    Job(
        "rare-omics report --check",
        on.ANALYSED,
        lambda d: command(d, "report", d.folder / "study", "--check"),
        command=True,
    ),
    Job(
        "report",
        on.ANALYSED,
        lambda d: ro.report(d.cohort, d.fit, n_jobs=1).save(d.folder / "report.html"),
    ),
    Job(
        "patient.profile",
        on.ANALYSED,
        lambda d: ro.patient.profile(d.cohort, d.cohort.patients[0], d.fit).page.html,
    ),
    Job(
        "read_cohort",
        on.ANALYSED,
        lambda d: ro.read_cohort(d.folder / "study", quiet=True),
    ),
    Job(
        "io.read_matrix",
        on.MATRIX,
        lambda d: ro.io.read_matrix(d.path),
        [rivals.read_polars, rivals.read_arrow],
    ),
    Job(
        "io.read_mutations",
        on.MAF,
        lambda d: ro.io.read_mutations(d.path),
        [rivals.calls_polars, rivals.calls_arrow],
    ),
    # Explorers, up to their first figure
    Job("explore.subtypes", on.ANALYSED, lambda d: ro.explore.subtypes(d.cohort)),
    Job("explore.tree", on.ANALYSED, lambda d: ro.explore.tree(d.cohort, d.labels)),
    Job("explore.gene", on.ANALYSED, lambda d: ro.explore.gene(d.cohort, d.labels)),
    Job("explore.pathways", on.ANALYSED, lambda d: ro.explore.pathways(d.cohort)),
    Job(
        "explore.forest",
        on.EFFECTS,
        lambda d: ro.explore.forest(ro.meta.pool(d.y, d.v, "reml")),
    ),
    Job(
        "explore.reference",
        on.FEW_TISSUES,
        lambda d: ro.explore.reference(d.tumors, d.normals, d.sites),
    ),
    Job("explore.power", on.NOTHING, lambda _: ro.explore.power()),
    # Subtypes
    Job("subtypes.discover", on.ANALYSED, lambda d: ro.subtypes.discover(d.cohort)),
    Job("subtypes.compare", on.ANALYSED, lambda d: ro.subtypes.compare(d.cohort)),
    Job(
        "subtypes.icluster(k=3)",
        on.ANALYSED,
        lambda d: ro.subtypes.icluster(d.cohort, 3),
    ),
    Job(
        "subtypes.intnmf(k=3)",
        on.ANALYSED,
        lambda d: ro.subtypes.intnmf(d.cohort, 3),
    ),
    Job("subtypes.jnmf(k=3)", on.ANALYSED, lambda d: ro.subtypes.jnmf(d.cohort, 3)),
    Job("subtypes.inmf(k=3)", on.ANALYSED, lambda d: ro.subtypes.inmf(d.cohort, 3)),
    Job(
        "subtypes.snf(k=3)",
        on.COHORT,
        lambda d: ro.subtypes.snf(d.cohort, 3),
        [rivals.snfpy],
    ),
    Job(
        "subtypes.consensus(k=3)",
        on.ANALYSED,
        lambda d: ro.subtypes.consensus(d.cohort, 3),
    ),
    Job(
        "subtypes.coca(k=3)",
        on.ANALYSED,
        lambda d: ro.subtypes.coca(d.cohort, 3),
    ),
    Job(
        "subtypes.isubgen(k=3)",
        on.ANALYSED,
        lambda d: ro.subtypes.isubgen(d.cohort, 3),
    ),
    Job(
        "subtypes.maskmeans.aggregate(k=2)",
        on.ANALYSED,
        lambda d: ro.subtypes.maskmeans.aggregate(d.cohort, d.labels, k=2),
    ),
    Job(
        "subtypes.maskmeans.split(k=5)",
        on.ANALYSED,
        lambda d: ro.subtypes.maskmeans.split(d.cohort, d.labels, k=5),
    ),
    Job(
        "subtypes.snf, from standardised arrays to labels",
        on.STANDARDISED,
        fuse,
        [rivals.snfpy_steps],
    ),
    Job(
        "subtypes.consensus_cluster, 100 trees",
        on.STANDARDISED,
        lambda d: ro.subtypes.consensus_cluster(
            d.x, 3, clusterer="hierarchical", metric="pearson", rounds=100
        ),
        [rivals.CONSENSUS],
    ),
    Job(
        "subtypes.cluster_of_clusters(k=3)",
        on.STANDARDISED,
        lambda d: ro.subtypes.cluster_of_clusters(np.sign(d.x.iloc[:, :5]), 3),
    ),
    Job(
        "subtypes.consensus_similarity",
        on.STANDARDISED,
        lambda d: ro.subtypes.consensus_similarity(layers(d)),
    ),
    Job(
        "subtypes.integrative_similarity",
        on.STANDARDISED,
        lambda d: ro.subtypes.integrative_similarity(layers(d)),
    ),
    Job(
        "subtypes.reduced_features",
        on.STANDARDISED,
        lambda d: ro.subtypes.reduced_features(layers(d)),
    ),
    Job(
        "subtypes.maskmeans.merge_tree",
        on.BREAST,
        lambda d: ro.subtypes.maskmeans.merge_tree(d.cohort, d.labels),
        maskmeans(0.13),
    ),
    Job(
        "subtypes.maskmeans.split_tree, hard, 5 to 10",
        on.BREAST,
        lambda d: ro.subtypes.maskmeans.split_tree(
            d.cohort, d.labels, weights="per_cluster", max_k=10
        ),
        maskmeans(2.0),
    ),
    Job(
        "subtypes.maskmeans.split_tree, fuzzy, 5 to 6",
        on.BREAST,
        lambda d: ro.subtypes.maskmeans.split_tree(
            d.cohort, d.soft, weights="per_cluster", max_k=6
        ),
        maskmeans(100),
    ),
    Job(
        "subtypes.nbs(rounds=40)",
        on.NETWORKED,
        lambda d: ro.subtypes.nbs(d.x, d.edges, rounds=40),
    ),
    Job("subtypes.nbs", on.MUTATED, lambda d: ro.subtypes.nbs(d.x)),
    Job(
        "subtypes.characterise",
        on.ANALYSED,
        lambda d: ro.subtypes.characterise(d.cohort, d.fit),
    ),
    Job(
        "subtypes.describe_axes",
        on.ANALYSED,
        lambda d: ro.subtypes.describe_axes(d.cohort, d.fit),
    ),
    Job(
        "subtypes.agreement",
        on.ANALYSED,
        lambda d: ro.subtypes.agreement(d.cohort, d.labels, "truth"),
    ),
    Job(
        "subtypes.heatmap",
        on.ANALYSED,
        lambda d: draw(ro.subtypes.heatmap(d.cohort, d.labels)),
    ),
    Job(
        "subtypes.markers",
        on.ANALYSED,
        lambda d: ro.subtypes.markers(d.cohort, d.fit, "rna"),
    ),
    Job(
        "subtypes.pathways",
        on.ANALYSED,
        lambda d: ro.subtypes.pathways(d.cohort, d.fit, layer="rna"),
    ),
    Job(
        "subtypes.alterations",
        on.ANALYSED,
        lambda d: ro.subtypes.alterations(d.cohort, d.fit, "mutations"),
    ),
    Job("Subtypes.predict", on.ANALYSED, lambda d: d.fit.predict(d.other)),
    Job(
        "subtypes.clinical_table",
        on.ANALYSED,
        lambda d: ro.subtypes.clinical_table(d.cohort, d.labels),
    ),
    Job(
        "subtypes.transfer",
        on.ANALYSED,
        lambda d: ro.subtypes.transfer(d.cohort, d.labels, "rna"),
    ),
    Job(
        "subtypes.prognosis",
        on.ANALYSED,
        lambda d: ro.subtypes.prognosis(d.cohort, d.labels),
    ),
    Job(
        "subtypes.validate",
        on.ANALYSED,
        lambda d: ro.subtypes.validate(d.cohort, d.labels, d.other),
    ),
    Job("mfa.fit", on.ANALYSED, lambda d: ro.mfa.fit(d.cohort)),
    Job("mfa.impute", on.PATCHY, lambda d: ro.mfa.impute(d.cohort)),
    # Mutations
    Job("mutations.frequencies", on.SOMATIC, lambda d: ro.mutations.frequencies(d.x)),
    Job("mutations.burden", on.SOMATIC, lambda d: ro.mutations.burden(d.x, 38)),
    Job("mutations.interactions", on.SOMATIC, lambda d: ro.mutations.interactions(d.x)),
    Job(
        "mutations.interactions(adjust=False)",
        on.SOMATIC,
        lambda d: ro.mutations.interactions(d.x, adjust=False),
        [rivals.interactions],
    ),
    Job("mutations.compare", on.SOMATIC, lambda d: ro.mutations.compare(d.x, d.groups)),
    Job(
        "mutations.oncoplot",
        on.SOMATIC,
        lambda d: draw(ro.mutations.oncoplot(d.x, groups=d.groups)),
    ),
    Job("mutations.copy_number", on.SEGMENTS, lambda d: ro.mutations.copy_number(d.x)),
    Job(
        "mutations.lollipop",
        on.CALLS,
        lambda d: draw(ro.mutations.lollipop(d.x, "TP53")),
    ),
    # Survival, risk and power
    Job(
        "survival.cox_scan",
        on.EXPRESSION,
        lambda d: ro.survival.cox_scan(d.x, d.time, d.event),
        [rivals.COXPH],
    ),
    Job(
        "survival.cox_scan, rare mutations",
        on.CARRIERS,
        lambda d: ro.survival.cox_scan(d.x, d.time, d.event, d.age),
    ),
    Job(
        "survival.cox_scan, pan-cancer",
        on.PAN_CANCER,
        lambda d: ro.survival.cox_scan(d.x, d.time, d.event, d.age, d.batch),
        largest=True,
    ),
    Job(
        "survival.cox",
        on.REGRESSION,
        lambda d: ro.survival.cox(on.sheet(d), "G0 + G1 + G2 + G3 + G4"),
        [rivals.cox],
    ),
    Job(
        "survival.fine_gray",
        on.REGRESSION,
        lambda d: ro.survival.fine_gray(on.sheet(d), "G0 + G1 + G2 + G3 + G4"),
        [rivals.CRR],
    ),
    Job(
        "survival.cumulative_incidence",
        on.SURVIVAL,
        lambda d: ro.survival.cumulative_incidence(d.time, on.sheet(d).cause, d.groups),
    ),
    Job(
        "survival.landmark",
        on.SURVIVAL,
        lambda d: ro.survival.landmark(d.time, d.event, d.groups, at=50),
    ),
    Job(
        "survival.rmst",
        on.SURVIVAL,
        lambda d: ro.survival.rmst(d.time, d.event, d.groups),
    ),
    Job(
        "survival.cutpoint",
        on.SURVIVAL,
        lambda d: ro.survival.cutpoint(d.time, d.event, d.x["G0"]),
        [rivals.MAXSTAT],
    ),
    Job(
        "survival.cox_scan, an interaction",
        on.GENE_PANEL,
        lambda d: ro.survival.cox_scan(
            d.x, d.time, d.event, d.age, formula="feature * age"
        ),
        [rivals.COXPH_CROSSED],
    ),
    Job(
        "differential.logistic_scan",
        on.GENE_PANEL,
        lambda d: ro.differential.logistic_scan(d.x, d.event, d.time),
        [rivals.BRGLM],
    ),
    Job(
        "differential.limma, repeated samples",
        on.GENE_PANEL,
        lambda d: ro.differential.limma(
            d.x, np.arange(len(d.x)) // 3 % 2, pairs=np.arange(len(d.x)) // 3
        ),
        [rivals.DUPLICATES],
    ),
    Job(
        "meta.borrow",
        on.NOTHING,
        lambda d: ro.meta.borrow(
            [2, 0, 1, 6, 7, 3, 5, 1], [15, 13, 12, 28, 29, 29, 26, 5]
        ),
    ),
    Job(
        "meta.basket_trial",
        on.NOTHING,
        lambda d: ro.meta.basket_trial([20, 15, 12, 10, 6], 0.35, 0.1),
    ),
    Job(
        "survival.logrank",
        on.SURVIVAL,
        lambda d: ro.survival.logrank(d.time, d.event, d.groups),
    ),
    Job(
        'survival.logrank(method="chi_square")',
        on.SURVIVAL,
        lambda d: ro.survival.logrank(d.time, d.event, d.groups, method="chi_square"),
        [rivals.logrank],
    ),
    Job(
        "survival.kaplan_meier",
        on.SURVIVAL,
        lambda d: ro.survival.kaplan_meier(d.time, d.event, d.groups),
        [rivals.kaplan_meier],
    ),
    Job(
        "risk.path(stop_early=False)",
        on.PROGNOSTIC,
        lambda d: ro.risk.path(d.x, d.y, stop_early=False),
        [rivals.ADELIE, rivals.GLMNET],
    ),
    Job("risk.Fusion.fit", on.PROGNOSTIC, lambda d: ro.risk.Fusion().fit(d.x, d.y)),
    Job("risk.Stepwise.fit", on.PROGNOSTIC, lambda d: ro.risk.Stepwise().fit(d.x, d.y)),
    Job(
        "risk.Components.fit",
        on.PROGNOSTIC,
        lambda d: ro.risk.Components().fit(d.x, d.y),
    ),
    Job("risk.evaluate", on.ANALYSED, lambda d: ro.risk.evaluate(d.cohort)),
    Job("risk.evaluate, 250 patients", on.LARGE, lambda d: ro.risk.evaluate(d.cohort)),
    Job("power.sample_size", on.NOTHING, lambda _: ro.power.sample_size(0.5, 1e-5)),
    Job("power.curves", on.NOTHING, lambda _: ro.power.curves([0.5, 1, 1.5])),
    Job(
        "power.detectable_effect",
        on.SURVIVAL,
        lambda d: ro.power.detectable_effect(
            len(d.x), design="survival", event_rate=0.5
        ),
    ),
    # Differential expression, batches and reference normals
    Job(
        "differential.limma",
        on.COUNTS,
        lambda d: ro.differential.limma(d.logs, d.groups),
        [rivals.LIMMA],
    ),
    Job(
        "differential.voom(normalise=None)",
        on.COUNTS,
        lambda d: ro.differential.voom(d.x, d.groups, min_count=0, normalise=None),
        [rivals.VOOM],
    ),
    Job(
        "differential.negative_binomial",
        on.COUNTS,
        lambda d: ro.differential.negative_binomial(d.x, d.groups, min_count=0),
        [rivals.GLMGAMPOI, rivals.EDGER],
    ),
    Job(
        "batch.combat",
        on.BATCHES,
        lambda d: ro.batch.combat(d.x, d.batch, d.groups),
        [rivals.inmoose, rivals.SVA],
    ),
    Job(
        "batch.remove",
        on.BATCHES,
        lambda d: ro.batch.remove(d.x, d.batch, d.groups),
        [rivals.REMOVE_BATCH],
    ),
    Job(
        "batch.ruvg",
        on.BATCHES,
        lambda d: ro.batch.ruvg(d.x, d.x.columns[::10], 2, d.groups, logged=True),
    ),
    Job(
        "batch.diagnose",
        on.BATCHES,
        lambda d: ro.batch.diagnose(d.x, d.batch, d.groups),
    ),
    Job(
        "reference.select",
        on.TISSUES,
        lambda d: ro.reference.select(d.tumors, d.normals, d.sites),
        [Recorded("R octad", 5.0, 0.23)],
    ),
    Job(
        "reference.signature",
        on.TUMOUR_COUNTS,
        lambda d: ro.reference.signature(d.x[1::2], d.x[::2]),
        [rivals.EDGER_TWICE],
    ),
    Job("quality.check", on.ANALYSED, lambda d: ro.quality.check(d.cohort)),
    Job("quality.purity", on.NAMED_GENES, lambda d: ro.quality.purity(d.x)),
    Job(
        "reference.concordance",
        on.SIGNATURES,
        lambda d: ro.reference.concordance(d.signatures, d.baseline),
    ),
    Job(
        "reference.quality_control",
        on.FEW_TISSUES,
        lambda d: ro.reference.quality_control(d.normals),
    ),
    Job(
        "reference.encoder",
        on.FEW_TISSUES,
        lambda d: ro.reference.encoder(d.normals, device="cpu"),
    ),
    # Meta-analysis
    Job("meta.pool", on.EFFECTS, lambda d: ro.meta.pool(d.y, d.v)),
    Job(
        'meta.pool(method="reml")',
        on.EFFECTS,
        lambda d: ro.meta.pool(d.y, d.v, "reml"),
        [rivals.pymare, rivals.metafor],
    ),
    Job("meta.combine_p", on.EFFECTS, lambda d: ro.meta.combine_p(d.p)),
    Job(
        'meta.combine_p(method="adaptive")',
        on.EFFECTS,
        lambda d: ro.meta.combine_p(d.p, "adaptive"),
    ),
    Job("meta.combine_ranks", on.EFFECTS, lambda d: ro.meta.combine_ranks(d.y)),
    Job(
        "meta.regress",
        on.ONE_EFFECT,
        lambda d: ro.meta.regress(d.y[0], d.v[0], d.y[1].rename("age")),
    ),
    Job(
        "meta.borrow_effects",
        on.ONE_EFFECT,
        lambda d: ro.meta.borrow_effects(d.y[0], d.v[0] ** 0.5),
    ),
    Job(
        "meta.mantel_haenszel",
        on.NOTHING,
        lambda _: ro.meta.mantel_haenszel([4, 6, 9], [20, 25, 30], [2, 1, 5], 20),
    ),
    Job("meta.scan", on.STUDIES, lambda d: ro.meta.scan(d.cohorts)),
    # Pathways
    Job(
        "pathways.global_test",
        on.SETS,
        lambda d: ro.pathways.global_test(d.x, d.age, d.sets),
    ),
    Job(
        'pathways.global_test(p_value="asymptotic")',
        on.SETS,
        lambda d: ro.pathways.global_test(d.x, d.age, d.sets, p_value="asymptotic"),
        [Recorded("R globaltest", 4.39, 0.348)],
    ),
    Job(
        "pathways.global_test, survival",
        on.SETS,
        lambda d: ro.pathways.global_test(d.x, d.survival, d.sets),
    ),
    Job(
        "pathways.camera", on.SETS, lambda d: ro.pathways.camera(d.x, d.groups, d.sets)
    ),
    Job(
        "pathways.combine_p",
        on.SETS,
        lambda d: ro.pathways.combine_p(d.x, d.groups, d.sets),
    ),
    Job(
        "pathways.analyse",
        on.SETS,
        lambda d: ro.pathways.analyse(d.x, d.groups, d.sets),
    ),
    Job(
        "pathways.ora",
        on.SETS,
        lambda d: ro.pathways.ora(d.x.columns[:500], d.sets, d.x.columns),
    ),
    Job(
        "pathways.gsea",
        on.SETS,
        lambda d: ro.pathways.gsea(d.ranks, d.sets),
        [rivals.FGSEA],
    ),
    Job(
        "pathways.gsea_samples",
        on.FEW_SETS,
        lambda d: ro.pathways.gsea_samples(d.x, d.groups, d.sets),
    ),
    Job(
        "pathways.ssgsea",
        on.SETS,
        lambda d: ro.pathways.ssgsea(d.x, d.sets),
        [rivals.ssgsea],
    ),
    Job(
        "pathways.padma",
        on.PATHWAYS,
        lambda d: ro.pathways.padma(d.cohort, d.sets, d.targets),
    ),
    # Networks
    Job(
        "networks.wgcna(power=6)",
        on.MODULES,
        lambda d: ro.networks.wgcna(d.x, 6, False),
        [rivals.WGCNA, rivals.PYWGCNA],
    ),
    Job(
        "networks.wgcna, whole genome",
        on.GENOME,
        lambda d: ro.networks.wgcna(d.x),
        largest=True,
    ),
    Job(
        "networks.module_traits",
        on.FITTED_MODULES,
        lambda d: ro.networks.module_traits(d.fit, d.age.to_frame(), d.time, d.event),
    ),
    Job(
        "networks.module_stability",
        on.FITTED_MODULES,
        lambda d: ro.networks.module_stability(d.fit, 10),
    ),
    Job(
        "networks.module_preservation",
        on.FITTED_MODULES,
        lambda d: ro.networks.module_preservation(d.fit, d.other),
    ),
    Job(
        "networks.soft_threshold", on.MODULES, lambda d: ro.networks.soft_threshold(d.x)
    ),
    Job("networks.relevance", on.MODULES, lambda d: ro.networks.relevance(d.x)),
    Job(
        "networks.partial_correlations",
        on.MODULES,
        lambda d: ro.networks.partial_correlations(d.x),
        [rivals.CORPCOR],
    ),
    Job("networks.ggm", on.FEW_GENES, lambda d: ro.networks.ggm(d.x)),
    Job("networks.glasso", on.CORRELATED, lambda d: ro.networks.glasso(d.x)),
    Job(
        "networks.glasso(penalty=0.3)",
        on.CORRELATED,
        lambda d: ro.networks.glasso(d.x, 0.3, correlation="pearson"),
        [rivals.GLASSO_FAST, rivals.GLASSO],
    ),
    Job(
        "networks.bayesian_network",
        on.CAUSAL,
        lambda d: ro.networks.bayesian_network(d.x),
    ),
    Job(
        "networks.bayesian_network(rounds=0)",
        on.CAUSAL,
        lambda d: ro.networks.bayesian_network(d.x, gamma=0, rounds=0, normalise=False),
        [rivals.PGMPY],
    ),
    # Inherited cancers
    Job(
        "genetics.association",
        on.GWAS,
        lambda d: ro.genetics.association(d.stem, covariates=d.covariates),
        [rivals.plink],
    ),
    Job(
        'genetics.association(test="logistic")',
        on.GWAS,
        lambda d: ro.genetics.association(
            d.stem, covariates=d.covariates, test="logistic"
        ),
        [rivals.plink],
    ),
    Job(
        "genetics.quality_control",
        on.PANEL,
        lambda d: ro.genetics.quality_control(d.stem),
    ),
    Job("genetics.relatedness", on.PANEL, lambda d: ro.genetics.relatedness(d.stem)),
    Job(
        "genetics.pool_associations",
        on.SCANS,
        lambda d: ro.genetics.pool_associations(d.scans),
    ),
    Job("genetics.ancestry", on.PANEL, lambda d: ro.genetics.ancestry(d.stem)),
    Job(
        "genetics.burden",
        on.PANEL,
        lambda d: ro.genetics.burden(d.stem, d.genes, max_frequency=0.1),
    ),
    Job(
        "genetics.segregation",
        on.FAMILIES,
        lambda d: ro.genetics.segregation(d.pedigree),
    ),
    Job(
        "genetics.carrier_probabilities",
        on.FAMILIES,
        lambda d: ro.genetics.carrier_probabilities(d.pedigree, d.model),
    ),
    Job(
        "genetics.cosegregation",
        on.FAMILIES,
        lambda d: ro.genetics.cosegregation(d.pedigree, d.model),
    ),
    Job(
        "genetics.linkage",
        on.UNTYPED,
        lambda d: ro.genetics.linkage(
            d.pedigree, d.model, thetas=(0, 0.1, 0.2, 0.3, 0.4)
        ),
        [rivals.mlink],
    ),
    Job(
        "genetics.allele_sharing",
        on.FAMILIES,
        lambda d: ro.genetics.allele_sharing(d.pedigree, n_simulations=200),
    ),
    Job(
        "genetics.expected_lod",
        on.FAMILIES,
        lambda d: ro.genetics.expected_lod(d.pedigree, d.model, n_simulations=20),
    ),
    Job(
        "genetics.recurrence_risk",
        on.FAMILIES,
        lambda d: ro.genetics.recurrence_risk(d.pedigree, 0.01),
    ),
    Job("genetics.tdt", on.FAMILIES, lambda d: ro.genetics.tdt(d.pedigree)),
    Job(
        "genetics.kinship_test",
        on.FAMILIES,
        lambda d: ro.genetics.kinship_test(d.pedigree),
    ),
    Job(
        "genetics.standardised_incidence",
        on.FAMILIES,
        lambda d: ro.genetics.standardised_incidence(d.pedigree, d.rates),
    ),
]
JOBS = {job.name: job for job in TABLE}
RESAMPLING = (
    "subtypes.discover",
    "subtypes.consensus(k=3)",
    "subtypes.nbs(rounds=40)",
    "risk.evaluate",
    "pathways.gsea",
    "pathways.gsea_samples",
    "networks.module_stability",
    "networks.bayesian_network",
)
TWO_CORES = {"report": Job("report", on.ANALYSED, lambda d: ro.report(d.cohort))}
TWO_CORES |= {name: JOBS[name] for name in RESAMPLING}
