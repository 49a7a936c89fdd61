#include "factorize/command.hpp"

#include <algorithm>
#include <array>
#include <iostream>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <variant>

#include "btd/io/npy.hpp"
#include "factorize/given_files.hpp"
#include "factorize/report.hpp"
#include "factorize/run.hpp"
#include "factorize/statistics.hpp"
#include "factorize/summary_json.hpp"
#include "output_folder.hpp"
#include "progress_line.hpp"
#include "signals.hpp"
#include "text.hpp"

namespace btd::cli {
namespace {

constexpr auto stats_name = "stats.csv";
constexpr auto residuals_name = "residuals.csv";
constexpr auto report_name = "report.html";

/// Takes in every model's factors, so that none is left to pass for a part of this run.
bool is_factorize_result(const std::string& name) {
  for (int index = 0; index < max_order; ++index) {
    if (name == file_name(mode(index))) return true;
  }
  return name == file_name(core) || name == stats_name || name == residuals_name ||
         name == report_name;
}

FitRequest request_for(const FactorizeSettings& settings, const Shape& data_shape) {
  detail::require_data_shape(data_shape);
  const auto factors = settings.model().factor_ids(data_shape.order());
  FitRequest request{settings.model().kind,
                     std::nullopt,
                     settings.search,
                     settings.strategy,
                     resolve_constraints(settings.constraints, factors, data_shape.order(),
                                         settings.constraints_are_inherited),
                     settings.options};
  if (settings.ranks.order() > 0) request.ranks = settings.ranks;
  if (settings.projected_on) request.ranks = Ranks(settings.ranks).for_any_shape();
  if (settings.compared_with)
    request.reference = read_comparable_fit(*settings.compared_with, data_shape, settings.model());
  request.options.given = read_given(settings.given);
  request.options.stats = resolve_statistics(settings.statistics, factors);
  return request;
}

template <Real S>
FitResult fit_with_progress(const TensorRef<const S>& data, FitRequest request) {
  ProgressLine line;
  request.options.callback = [&](const Progress& progress) {
    if (line.due()) {
      line.show("iteration " + std::to_string(progress.iteration) + ", relative error " +
                significant(progress.relative_error, 6) + ", " + duration_text(progress.seconds));
    }
    return !stop_requested();
  };
  return fit_model(data, request);
}

StatsTable residual_table(const Diagnostics& diagnostics) {
  StatsTable table({"sample", "relative_error"});
  for (const double residual : diagnostics.sample_residuals) {
    const auto sample = static_cast<double>(table.rows());
    std::ranges::copy(std::array{sample, residual}, table.append_row().begin());
  }
  return table;
}

void save_results(const FactorizeRun& run, OutputFolder& folder) {
  for (const Factor& factor : run.result.factors) {
    folder.write(file_name(factor.id), [&](std::ostream& out) {
      std::visit([&](const auto& values) { write_npy(out, values.view()); }, factor.values);
    });
  }
  folder.write(stats_name, [&](std::ostream& out) { run.result.stats.write_csv(out); });
  folder.write(residuals_name,
               [&](std::ostream& out) { residual_table(run.result.diagnostics).write_csv(out); });
  if (run.settings.output.report) {
    folder.write(report_name, [&](std::ostream& out) { out << report_page(run); });
  }
  folder.commit(summary_json(run));
}

void announce(const FactorizeRun& run) {
  const Summary& summary = run.result.summary;
  const auto& [folder, has_report] = run.settings.output;
  const auto outcome = "relative error " + significant(summary.relative_error, 6) + " after " +
                       counted(summary.iterations, "iteration");
  if (summary.stop_reason == StopReason::cancelled) {
    throw std::runtime_error("interrupted; saved the best fit so far (" + outcome + ") in " +
                             folder.string());
  }
  std::cout << run.settings.model().title << ", rank " << run.rank_text() << ": " << outcome
            << " in " << duration_text(summary.seconds) << " (" << summary.stop_reason << ")\n";
  for (const auto& warning : run.warnings()) std::cout << warning << '\n';
  std::cout << "Results: " << folder.string() << '\n';
  if (has_report) std::cout << "Report:  " << (folder / report_name).string() << '\n';
}

template <Real S>
void factorize_data(const TensorRef<const S>& data, FactorizeSettings settings) {
  if (settings.projected_on) adopt_earlier_fit(*settings.projected_on, data.shape(), settings);
  const FitRequest request = request_for(settings, data.shape());
  // Until here there is nothing to save or withdraw, so Ctrl-C may simply end the program.
  defer_signals();
  std::vector inputs{settings.input};
  for (const GivenFile& file : settings.given) inputs.push_back(file.path);
  if (settings.compared_with) inputs.push_back(*settings.compared_with / file_name(mode(0)));
  OutputFolder folder(settings.output.folder, inputs, is_factorize_result);
  const FactorizeRun run{settings, data.shape(), std::same_as<S, float> ? "float32" : "float64",
                         request, fit_with_progress(data, request)};
  save_results(run, folder);
  announce(run);
}

}  // namespace

void run_factorize(const FactorizeSettings& settings) {
  std::visit([&](const auto& data) { factorize_data(data.view(), settings); },
             read_npy(settings.input));
}

}  // namespace btd::cli
