#include <memory>

#include "spatial/run.hpp"
#include "subcommand.hpp"

namespace btd::cli {

void add_spatial(CLI::App& program) {
  const auto settings = std::make_shared<SpatialSettings>();
  demix::MapOptions& options = settings->options;
  Subcommand command(program, "spatial", "Unmix spatial gene counts into maps and gene profiles");
  command.word("COUNTS", "FILE", settings->input,
               "Genes by locations: .csv, .tsv, .mtx, .h5ad, or a 10x .h5 or folder");
  command.require("COUNTS");
  command.word("--positions", "FILE", settings->positions,
               "A table of each location's x and y, unless the counts carry them");
  command.rank(options.rank, "The number of components");
  command.nonnegative<Index>("--max-rank", options.max_rank,
                             "The most that --rank auto tries (default 20)");
  command.choice("--method", map_method_names, options.method, "What to fit");
  command.nonnegative<Index>(
      "--neighbours", options.neighbours,
      "Locations to average, 1 for none (default: by depth, up to 20 or 1% of all)");
  command.nonnegative<Index>("--genes", options.genes,
                             "How many of the most variable genes to use (default 500)");
  command.nonnegative<Index>("--points", options.points,
                             "Along each side of the grid (default 32)");
  command.shared_options(settings->output, options.seed, options.threads);

  command.read_options(settings->reading);
  command.word("--gene-names", "FILE", settings->gene_names,
               "A name per line (default: features.tsv or genes.tsv beside a .mtx)");
  command.word("--location-names", "FILE", settings->location_names,
               "A name per line (default: barcodes.tsv beside a .mtx)");
  command.word("--coordinates", "X,Y", settings->coordinates, "The columns of the positions");
  command.on_run([settings] { run_spatial(*settings); });
}

}  // namespace btd::cli
