"""Write bundled/cell_markers/genes.tsv.gz from the bundled expression summaries."""

from pathlib import Path

import numpy as np
import pandas as pd

import rare_omics as ro

SEEDS = {
    "immune": "PTPRC CD163 CD68 CD84 MS4A4A ADAP2 CSF1R FPR3 KYNU PLA2G7 RASSF4 TFEC",
    "stromal": "COL1A1 COL3A1 COL6A1 COL6A2 DCN GREM1 PAMR1 TAGLN",
}
NEIGHBOURS = 150


def derive() -> pd.DataFrame:
    """Add the genes that follow each list most closely across cancers and tissues."""
    cancers, tissues, _ = ro.reference.tissue_medians()
    # The cancers' units differ, so each gets the tissues' distribution of levels.
    usual = np.sort(tissues, axis=1).mean(axis=0)
    ranks = cancers.drop(["DLBC", "LAML", "THYM"]).rank(axis=1)
    solid = ranks.apply(lambda rank: np.interp(rank - 1, range(len(usual)), usual))
    table = solid.median().round(2).rename_axis("gene").to_frame("level")
    table["marker"] = ""
    for name, text in SEEDS.items():
        seeds = table.index.intersection(text.split())
        with np.errstate(invalid="ignore"):
            alike = sum(
                each.corrwith(each[seeds].mean(axis=1)).fillna(0)
                for each in (solid, tissues)
            )
        nearest = alike[table["level"] >= 1].nlargest(NEIGHBOURS).index
        table.loc[seeds.union(nearest), "marker"] = name
    return table.sort_index()


if __name__ == "__main__":
    path = Path(ro.__file__).parent / "bundled/cell_markers/genes.tsv.gz"
    derive().to_csv(path, sep="\t", compression={"method": "gzip", "mtime": 0})
