#include <memory>

#include "demix/command.hpp"
#include "subcommand.hpp"

namespace btd::cli {

void add_demix(CLI::App& program) {
  const auto settings = std::make_shared<DemixSettings>();
  demix::UnmixOptions& options = settings->options;
  GrainColumns& wanted = settings->columns;
  Subcommand command(program, "demix", "Unmix samples of grains into sources");
  command.word("GRAINS", "FILE", settings->input,
               "A table with a row for each grain: CSV, TSV or .xlsx");
  command.require("GRAINS");
  command.rank(options.rank, "The number of sources, known ones included");
  command.nonnegative<Index>("--max-rank", options.max_rank,
                             "The most that --rank auto tries (default 10)");
  command.choice("--method", method_names, options.method, "The method");
  command.word("--sources", "FILE", settings->known_sources,
               "Grains of known sources, which stay as they are");
  command.word("--score", "DIR", settings->scored_against, "Take the sources from an earlier run");
  command.nonnegative<int>("--replicates", options.replicates,
                           "Of the bootstrap (default 200); 0 skips the intervals");
  command.nonnegative<double>("--confidence", options.confidence,
                              "Of the intervals (default 0.95)");
  command.shared_options(settings->output, options.seed, options.threads);

  command.group("Features");
  command.words("--features", "A,B", wanted.features,
                "The columns to use (default: every measurement)");
  command.flag("--joint", options.joint, true, "One density over two or three features together");
  command.words("--bandwidth", "FEATURE=X", settings->bandwidths, "How much to smooth a feature");
  command.words("--log", "FEATURE", settings->log_scales,
                "Take it on a log scale (default: if it is skewed)");
  command.words("--linear", "FEATURE", settings->linear_scales, "Take it as it is");
  command.words("--bounds", "FEATURE=LOW,HIGH", settings->bounds,
                "Keep its density within these; either may be inf");
  command.words("--uncertainty", "FEATURE=COLUMN", wanted.uncertainties,
                "Its standard errors (default: by their heading)");
  command.nonnegative<Index>(
      "--points", options.points,
      "On each grid (default 64 to 512, as the peaks need; 32 for a joint density of three)");
  command.exclude("--score", {"--rank", "--method", "--sources", "--features", "--joint",
                              "--bandwidth", "--log", "--linear", "--bounds", "--points"});

  command.table_options(wanted.table);
  command.word("--sample-column", "NAME", wanted.sample,
               "The column that names each grain's sample");
  command.word("--sheet", "NAME", wanted.sheet, "The sheet of a workbook that holds the table");
  command.choice(
      "--sheet-per",
      std::array{Named{"feature", SheetRole::feature}, Named{"sample", SheetRole::sample}},
      wanted.sheets, "What each sheet stands for");
  command.on_run([settings] { run_demix(*settings); });
}

}  // namespace btd::cli
