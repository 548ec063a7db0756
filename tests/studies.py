"""Small simulated inputs of every kind that an analysis takes."""

from functools import cache, cached_property

import numpy as np
import pandas as pd
from calls import Call

import rare_omics as ro

PATIENTS = pd.Index([f"P{each:02}" for each in range(40)])
GENES = pd.Index([f"G{each:02}" for each in range(60)])
STUDIES = pd.Index(["Oslo", "Lyon", "Kyoto", "Perth"])


@cache
class Study:
    """Forty patients in two groups, whose first 24 genes form two modules.

    More `groups` divide those two.
    """

    def __init__(self, seed, groups=2):
        self.seed, rng = seed, np.random.default_rng(seed)
        group = np.arange(40) % 2
        signal = rng.normal(size=(40, 60))
        signal[:, :12] += 3 * group[:, None]
        signal[:, 12:24] += 2 * rng.normal(size=(40, 1))
        levels = rng.uniform(6, 11, 60) + signal / 2
        self.x = pd.DataFrame(levels, PATIENTS, GENES)
        self.few = self.x.iloc[:, 9:15]
        self.counts = pd.DataFrame(rng.poisson(2**levels), PATIENTS, GENES)
        self.protein = self.x.iloc[4:, :20] + rng.normal(0, 0.3, (36, 20))
        self.mutations = (self.x.rank() > 32).astype(int)
        self.clinical = pd.DataFrame(
            {
                "time": rng.exponential(30 / (1 + group)),
                "event": rng.permutation(40) % 4 // 2 | group,
                "age": rng.uniform(20, 80, 40),
                "group": np.take(list("abcdefghijkl"), np.arange(40) % groups),
                "batch": np.repeat(["first", "second"], 20),
            },
            PATIENTS,
        )
        self.time, self.event = self.clinical["time"], self.clinical["event"]
        self.groups, self.batch = self.clinical["group"], self.clinical["batch"]
        self.age = self.clinical[["age"]]
        self.sets = {f"set {each}": list(GENES[8 * each :][:10]) for each in range(4)}
        self.effects = pd.DataFrame(rng.normal(size=(4, 60)), STUDIES, GENES)
        self.shares = pd.DataFrame(rng.uniform(0.1, 0.9, (4, 60)), STUDIES, GENES)
        self.sizes = pd.Series([20, 30, 25, 40], STUDIES)
        layers = {"rna": self.x, "protein": self.protein}
        survival = {"clinical": self.clinical, "time": "time", "event": "event"}
        self.cohort = Call(ro.Cohort, layers=layers, **survival)
        # A second pipeline's view of other people, in three tissues.
        tissue = np.arange(24) % 3
        normal = levels.mean(axis=0) + rng.normal(size=(3, 60))[tissue]
        ids = [f"N{each:02}" for each in range(24)]
        self.normals = pd.DataFrame(rng.poisson(2**normal), ids, GENES)
        self.sites = pd.Series(np.take(["liver", "lung", "skin"], tissue), ids)

    trait = Call(ro.genetics.TraitModel, frequency=0.01, phenocopy=0.02)

    @cached_property
    def pedigree(self):
        drawn = ro.genetics.simulate_families(
            self.trait.value,
            2,
            tested=0.5,
            markers={"rs1": 0.05},
            alleles=2,
            min_affected=3,
            random_state=self.seed,
        )
        table = drawn.table.drop(columns=["copies", "diagnoses", "onset", "twin"])
        genotypes = [f"{a + 1}/{b + 1}" for a, b in drawn.markers.calls[:, 0]]
        return Call(ro.genetics.Pedigree, table=table.assign(rs1=genotypes))

    @cached_property
    def _population(self):
        return ro.genetics.simulate_study(
            30, 50, 40, frequencies=(0.2, 0.5), random_state=self.seed
        )

    @cached_property
    def genotypes(self):
        data = self._population
        tables = {"dosages": data.dosages(), "variants": data.variants}
        return Call(ro.genetics.Genotypes.from_table, **tables)

    @property
    def status(self):
        return self._population.people["affected"]

    @cached_property
    def scans(self):
        table = ro.genetics.association(self._population, test="trend").table
        table = table[["effect_allele", "other_allele", "estimate", "se"]]
        return {"Oslo": table, "Lyon": table.assign(se=table["se"] * 2)}
