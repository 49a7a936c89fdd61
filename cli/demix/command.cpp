#include "demix/command.hpp"

#include <iostream>

#include "btd/demix/sediment.hpp"
#include "demix/result_files.hpp"
#include "demix/saved_sources.hpp"
#include "parsing.hpp"
#include "signals.hpp"

namespace btd::cli {
namespace {

std::vector<demix::Feature> feature_options(const DemixSettings& settings,
                                            const GrainTable& table) {
  std::vector<demix::Feature> features(table.features.size());
  for (std::size_t f = 0; f < features.size(); ++f) features[f].name = table.features[f];
  for (const std::string& setting : settings.bandwidths) {
    const auto [name, value] = cut_setting(setting, "--bandwidth", "FEATURE=WIDTH");
    features[table.feature(name, "--bandwidth")].bandwidth =
        parse_number<double>(value, "a bandwidth");
  }
  for (const std::string& setting : settings.bounds) {
    const auto [name, value] = cut_setting(setting, "--bounds", "FEATURE=LOW,HIGH");
    const auto ends = parse_list<double>(value, "a bound");
    if (ends.size() != 2) reject("--bounds", setting, "FEATURE=LOW,HIGH");
    features[table.feature(name, "--bounds")].bounds = Bounds{ends[0], ends[1]};
  }
  for (const std::string& name : settings.linear_scales)
    features[table.feature(name, "--linear")].log_scale = false;
  for (const std::string& name : settings.log_scales) {
    std::optional<bool>& log_scale = features[table.feature(name, "--log")].log_scale;
    if (log_scale == false) throw UsageError("'" + name + "' is given to both --log and --linear");
    log_scale = true;
  }
  return features;
}

GrainTable read_known_sources(const std::filesystem::path& path, const DemixSettings& settings,
                              const GrainTable& samples) {
  GrainTable known = read_grain_table(path, {.likely_sample = settings.columns.sample,
                                             .features = samples.features,
                                             .sheets = settings.columns.sheets,
                                             .table = settings.columns.table});
  for (const std::string& name : known.samples) {
    if (name == "unassigned" || name == "sample")
      throw UsageError("a source cannot be named '" + name + "', which the results use");
  }
  return known;
}

/// The known ones, and then numbers that they have not taken.
std::vector<std::string> name_sources(std::vector<std::string> names, Index rank) {
  for (std::size_t number = names.size() + 1; std::ssize(names) < rank; ++number) {
    const std::string name = "Source " + std::to_string(number);
    if (!std::ranges::contains(names, name)) names.push_back(name);
  }
  return names;
}

void announce_demixing(const DemixRun& run) {
  if (run.result.replicates < run.settings.options.replicates) {
    throw std::runtime_error("interrupted; saved the result with " +
                             counted(run.result.replicates, "replicate") + " in " +
                             run.settings.output.folder.string());
  }
  const Index unassigned = std::ranges::count(run.result.labels, demix::unassigned);
  std::cout << counted(run.rank(), "source") << " in "
            << counted(std::ssize(run.table.samples), "sample") << ", from "
            << counted(run.table.grains.size(), "grain") << " (" << unassigned
            << " unassigned) with " << counted(run.table.grains.features(), "feature") << ", in "
            << duration_text(run.result.summary.seconds)
            << "\nFeatures: " << printable(joined(run.table.features, ", ")) << '\n';
  announce_results(run.settings.output, {run.table.notes, run.warnings()});
}

}  // namespace

void run_demix(DemixSettings settings) {
  std::vector inputs{settings.input};
  std::optional<SavedSources> saved;
  if (settings.scored_against) {
    saved = read_saved_sources(inputs.emplace_back(*settings.scored_against / saved_sources_name));
    settings.columns.features = saved->features;
  }
  DemixRun run{settings, read_grain_table(settings.input, settings.columns), {}, 0, {}};
  std::optional<GrainTable> known;
  if (settings.known_sources)
    known = read_known_sources(inputs.emplace_back(*settings.known_sources), settings, run.table);
  settings.options.features = feature_options(settings, run.table);
  settings.options.callback = [] { return !stop_requested(); };

  defer_signals();
  OutputFolder folder(settings.output.folder, inputs, is_demix_result);
  try {
    run.result = saved ? demix::score(saved->sources, run.table.grains, settings.options)
                       : demix::unmix(run.table.grains, settings.options,
                                      known ? std::optional(known->grains) : std::nullopt);
  } catch (const demix::GrainError& error) {
    const Index beyond = error.grain() - run.table.grains.size();
    const std::string place =
        known && beyond >= 0 ? inputs.back().string() + ", " + known->places[beyond]
                             : settings.input.string() + ", " + run.table.places[error.grain()];
    throw UsageError(place + ": " + error.cause());
  }
  if (known) run.source_names = known->samples;
  if (saved) run.source_names = saved->names;
  run.known_sources = std::ssize(run.source_names);
  run.source_names = name_sources(run.source_names, run.rank());
  save_results(run, folder);
  announce_demixing(run);
}

}  // namespace btd::cli
