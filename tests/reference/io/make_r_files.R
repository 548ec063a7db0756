# Writes the synthetic R files beside it: Rscript make_r_files.R
suppressMessages({
  library(SummarizedExperiment); library(Biobase); library(edgeR)
  library(Matrix); library(MultiAssayExperiment)
})
counts <- matrix(1:12 * 10L, 4, dimnames = list(c("TP53", "MYC", "XIST", "RB1"), c("P1", "P2", "P3")))
clinic <- data.frame(
  os_months = c(5, 40.5, 12), status = factor(c("Dead", "Alive", "Dead")),
  seen = as.Date(c("2020-01-02", NA, "2021-03-04")), nodes = c(1L, NA, 3L),
  centre = c("Li\u00e8ge", NA, "Oslo"), row.names = colnames(counts)
)
ranges <- GRanges(c("chr17", "chr8", "chrX", "chr13"), IRanges(1:4, width = 9))
names(ranges) <- rownames(counts)
experiment <- SummarizedExperiment(list(tpm = counts / 4, counts = counts), colData = clinic, rowRanges = ranges)
renamed <- `colnames<-`(counts, c("a", "b", "c"))
links <- DataFrame(assay = factor("rna"), primary = rownames(clinic), colname = colnames(renamed))
saveRDS(experiment, "experiment.rds")
saveRDS(ExpressionSet(counts, AnnotatedDataFrame(clinic)), "eset.rds")
saveRDS(DGEList(counts, samples = clinic), "dge.rds")
saveRDS(Matrix(counts, sparse = TRUE), "sparse.rds")
saveRDS(MultiAssayExperiment(list(rna = renamed), DataFrame(clinic), links), "multi.rds")
double <- function(x) 2 * x
fit <- lm(os_months ~ 1, clinic)
save(counts, clinic, double, fit, file = "workspace.RData")
