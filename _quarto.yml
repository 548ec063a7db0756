# `make docs` renders a copy of nbs/ and docs/ in which every page is a .qmd file.
# The site has the pages named here, and those of docs/, nbs/api/ and nbs/workshop/.
project:
  type: website
  render: ["*.qmd"]
format:
  html:
    theme: [default, theme.scss]
    from: markdown+lists_without_preceding_blankline+gfm_auto_identifiers-fancy_lists-citations-subscript-superscript
    toc: true
    toc-expand: 2
    html-math-method: mathml
    html-table-processing: none
    tbl-colwidths: false
    grid: {sidebar-width: 250px, body-width: 900px, margin-width: 190px, gutter-width: 1rem}
    include-after-body: fit.html
website:
  title: rare_omics
  search: true
  page-navigation: true
  navbar:
    left:
      - {text: Start, href: index.qmd}
      - {text: Lessons, href: lessons.qmd}
      - {text: Tutorials, href: tutorials.qmd}
      - {text: Workshop, href: workshop/index.qmd}
      - {text: API, href: api/index.qmd}
      - {text: Reference, href: docs/subtypes.qmd}
      - {text: How it works, href: internals.qmd}
  sidebar:
    - id: start
      title: Start
      contents:
        - {text: Quick start, href: index.qmd}
        - docs/choosing.qmd
        - case_study.qmd
        - docs/from_r.qmd
        - docs/glossary.qmd
        - CHANGELOG.qmd
        - CONTRIBUTING.qmd
    - id: tutorials
      title: Tutorials
      collapse-level: 1
      contents:
        - tutorials.qmd
        - lessons.qmd
        - section: Your data
          contents:
            - io/bring_your_own_data.qmd
            - data/cohort.qmd
            - data/roles_and_scales.qmd
            - data/normalise.qmd
            - quality/check.qmd
            - quality/purity.qmd
            - datasets.qmd
            - simulate.qmd
            - fetch/xena.qmd
            - fetch/studies.qmd
            - fetch/knowledge.qmd
        - section: Design and batches
          contents:
            - power.qmd
            - batch/diagnose.qmd
            - batch/combat.qmd
            - batch/ruvg.qmd
            - batch/estimators.qmd
        - section: Survival
          contents:
            - survival/kaplan_meier.qmd
            - survival/logrank.qmd
            - survival/cox.qmd
            - survival/cox_scan.qmd
            - survival/rmst.qmd
            - survival/landmark.qmd
            - survival/cutpoint.qmd
            - survival/cumulative_incidence.qmd
            - survival/fine_gray.qmd
            - data/formulas/formula.qmd
        - section: Differential expression
          contents:
            - differential/limma.qmd
            - differential/counts.qmd
            - differential/voom.qmd
            - differential/negative_binomial.qmd
            - differential/repeated.qmd
            - differential/logistic_scan.qmd
        - section: Finding subtypes
          contents:
            - subtypes/discover/discover.qmd
            - subtypes/results/heatmap.qmd
            - subtypes/results/result.qmd
            - subtypes/methods/selection.qmd
            - subtypes/icluster/icluster.qmd
            - subtypes/nmf/intnmf.qmd
            - subtypes/nmf/jnmf.qmd
            - subtypes/consensus/consensus.qmd
            - subtypes/coca/coca.qmd
            - subtypes/snf/snf.qmd
            - subtypes/isubgen/isubgen.qmd
            - subtypes/maskmeans/refine.qmd
            - subtypes/compare/compare.qmd
        - section: From subtypes to a paper
          contents:
            - subtypes/characterise/characterise.qmd
            - subtypes/characterise/clinical.qmd
            - subtypes/characterise/prognosis.qmd
            - subtypes/characterise/markers.qmd
            - subtypes/characterise/pathways.qmd
            - subtypes/characterise/alterations.qmd
            - subtypes/characterise/agreement.qmd
            - subtypes/characterise/describe_axes.qmd
            - subtypes/transfer/transfer.qmd
            - subtypes/transfer/validate.qmd
            - reporting/report.qmd
            - patient/profile.qmd
            - cli.qmd
        - section: Exploring without code
          contents:
            - explore/planning.qmd
            - explore/groups.qmd
            - explore/lookups.qmd
        - section: Mutations
          contents:
            - mutations/frequencies.qmd
            - mutations/oncoplot.qmd
            - mutations/lollipop.qmd
            - mutations/copy_number.qmd
            - mutations/burden.qmd
            - mutations/compare.qmd
            - mutations/interactions.qmd
            - subtypes/nbs/nbs.qmd
        - section: Pathways
          contents:
            - pathways/set_tests/analyse.qmd
            - pathways/set_tests/ora.qmd
            - pathways/set_tests/gsea.qmd
            - pathways/set_tests/camera.qmd
            - pathways/set_tests/global_test.qmd
            - pathways/set_tests/combine.qmd
            - pathways/set_tests/ssgsea.qmd
        - section: One patient, every layer
          contents:
            - mfa/fit.qmd
            - mfa/impute.qmd
            - pathways/padma/padma.qmd
            - pathways/padma/model.qmd
        - section: Prognostic models
          contents:
            - risk/evaluate.qmd
            - risk/penalised.qmd
            - risk/reduction.qmd
            - risk/fusion.qmd
            - risk/validation.qmd
        - section: Meta-analysis
          contents:
            - meta/effects.qmd
            - meta/pool.qmd
            - meta/scan.qmd
            - meta/mantel_haenszel.qmd
            - meta/regression.qmd
            - meta/borrow.qmd
            - meta/basket_trial.qmd
            - meta/p_values.qmd
            - meta/ranks.qmd
        - section: Tumours without normals
          contents:
            - reference/quality.qmd
            - reference/select.qmd
            - reference/signature.qmd
            - reference/concordance.qmd
            - reference/encoder.qmd
        - section: Gene networks
          contents:
            - networks/correlation/relevance.qmd
            - networks/wgcna/wgcna.qmd
            - networks/wgcna/module_traits.qmd
            - networks/wgcna/module_checks.qmd
            - networks/graphical/ggm.qmd
            - networks/graphical/glasso.qmd
            - networks/bayesian/bayesian.qmd
        - section: Families
          contents:
            - genetics/pedigrees/pedigree.qmd
            - genetics/pedigrees/drawing.qmd
            - genetics/families/aggregation.qmd
            - genetics/families/segregation.qmd
            - genetics/families/carriers.qmd
            - genetics/families/linkage.qmd
            - genetics/families/allele_sharing.qmd
            - genetics/families/expected_lod.qmd
            - genetics/families/transmission.qmd
        - section: Cases and controls
          contents:
            - genetics/case_control/quality.qmd
            - genetics/case_control/ancestry.qmd
            - genetics/case_control/association.qmd
            - genetics/case_control/burden.qmd
            - genetics/case_control/alleles.qmd
    - id: workshop
      title: Workshop
      contents: [workshop/index.qmd]
    - id: api
      title: API
      contents: [api/index.qmd, api/rare_omics.qmd]
    - id: reference
      title: Reference
      contents: [docs/subtypes.qmd]
    - id: internals
      title: How it works
      contents:
        - internals.qmd
        - section: Subtypes
          contents:
            - subtypes/verdict/pipeline.qmd
            - subtypes/verdict/continuum_test.qmd
            - subtypes/verdict/gap_test.qmd
            - subtypes/grouping/search.qmd
            - subtypes/grouping/profiles.qmd
            - subtypes/grouping/merit.qmd
            - subtypes/transfer/centroids.qmd
            - subtypes/transfer/reproduction.qmd
            - subtypes/nbs/permutation_test.qmd
        - section: Tests for many genes
          contents:
            - differential/moderation.qmd
            - differential/count_model.qmd
            - survival/fitting.qmd
            - meta/heterogeneity.qmd
            - meta/shared_variance.qmd
            - mutations/strata.qmd
            - pathways/set_tests/correlation.qmd
