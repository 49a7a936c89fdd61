# Times RcppML for peers.py, in one process so that R starts and reads the data only once.
#
# Usage: Rscript rcppml.R DATA ROWS COLUMNS FACTORS THREADS, where DATA holds Y as row-major doubles.
# For each input line "RANK SEED ITERATIONS TRANSPOSED" it fits Y = A B, writes A above B' to
# FACTORS as row-major doubles, and prints the seconds that the fit took.

arguments <- commandArgs(trailingOnly = TRUE)
rows <- as.integer(arguments[2])
columns <- as.integer(arguments[3])
Yt <- matrix(readBin(arguments[1], "double", rows * columns), columns, rows)
Y <- t(Yt)
suppressPackageStartupMessages(library(RcppML))
setRcppMLthreads(as.integer(arguments[5]))

input <- file("stdin", "r")
while (length(line <- readLines(input, n = 1)) > 0) {
  request <- scan(text = line, quiet = TRUE)
  transposed <- request[4] == 1
  invisible(gc())
  began <- Sys.time()
  # A negative tolerance is never met, so every iteration runs.
  fit <- nmf(if (transposed) Yt else Y, k = request[1], seed = request[2], maxit = request[3],
             tol = -1, verbose = FALSE)
  seconds <- as.numeric(Sys.time() - began, units = "secs")

  left <- fit$d * t(fit$w)
  writeBin(if (transposed) c(fit$h, left) else c(left, fit$h), arguments[4])
  cat(seconds, "\n")
  flush(stdout())
}
