#include "separate/result_files.hpp"

#include <nlohmann/json.hpp>

#include "btd/core/view.hpp"
#include "btd/io/npy.hpp"
#include "btd/io/text_lines.hpp"
#include "csv_writer.hpp"
#include "evidence_json.hpp"
#include "input/audio_file.hpp"
#include "input/cell_numbers.hpp"
#include "separate/report.hpp"
#include "text.hpp"

namespace btd::cli {
namespace {

constexpr auto notes_name = "notes.csv";
constexpr auto note_spectra_name = "spectra.npy";
constexpr auto note_activations_name = "activations.npy";

/// The cell of the groups that were given; blank if they lack the note.
std::string given_cell(const NamedColumns& groups, const std::string& note, std::size_t column) {
  const std::size_t names = groups.require("note", "the notes' column");
  const auto row = std::ranges::find_if(
      groups.rows, [&](const TableRow& one) { return trimmed(one.cells[names]) == note; });
  return row != groups.rows.end() ? row->cells[column] : "";
}

/// It may replace the groups that were given, so it keeps their blanks and the user's own columns.
void write_notes(std::ostream& out, const SeparateRun& run) {
  constexpr std::array headings{"note", "instrument", "stem", "certainty", "hertz", "weight"};
  const auto rounded = [](double x, double scale) { return std::round(x * scale) / scale; };
  const NamedColumns given = run.given_groups.value_or(NamedColumns{});
  const auto chosen = given.find("instrument");
  const demix::Notes& notes = run.result.notes;
  const Eigen::VectorXd weights = notes.weights();
  CsvWriter csv(out);
  for (const char* const heading : headings) csv.text(heading);
  std::vector<std::size_t> added;
  for (std::size_t k = 0; k < given.header.size(); ++k) {
    if (!std::ranges::contains(headings, detail::lower_case(given.header[k])))
      csv.text(given.header[added.emplace_back(k)]);
  }
  csv.end_row();
  for (Index r = 0; r < notes.size(); ++r) {
    const Index stem = run.result.groups.instrument(r) + 1;
    const bool left_open = chosen && is_missing(given_cell(given, notes.name(r), *chosen));
    csv.text(notes.name(r))
        .text(left_open ? "" : std::to_string(stem))
        .number(stem)
        .number(rounded(run.certainty(r), 100))
        .number(rounded(notes.hertz(r), 10))
        .number(rounded(weights(r), 1000));
    for (const std::size_t column : added) csv.text(given_cell(given, notes.name(r), column));
    csv.end_row();
  }
}

nlohmann::ordered_json separation_summary(const SeparateRun& run) {
  const SeparateSettings& settings = run.settings;
  const demix::Notes& notes = run.result.notes;
  const demix::Framing& framing = run.result.spectrogram.framing;
  const demix::Sound& any_stem = run.result.stems.front();
  Json stems;
  for (Index k = 0; k < settings.instruments; ++k) {
    stems.push_back({{"file", stem_file_name(k)},
                     {"notes", run.notes_of(k)},
                     {"peak", run.result.stems[k].peak()}});
  }
  return {{"command", "separate"},
          {"input",
           {{"path", settings.input.string()},
            {"rate", any_stem.rate},
            {"channels", any_stem.channels()},
            {"frames", any_stem.length()}}},
          {"rank", notes.size()},
          {"relative_error", notes.summary.relative_error},
          {"iterations", notes.summary.iterations},
          {"stop_reason", name(notes.summary.stop_reason)},
          {"solve_seconds", run.result.seconds},
          {"tuning_cents", 100 * notes.tuning},
          {"stems", stems},
          {"stem_format", run.bits ? "int" + std::to_string(*run.bits) : "float32"},
          {"warnings", run.warnings},
          {"settings",
           {{"instruments", settings.instruments},
            {"rank", settings.rank ? Json(*settings.rank) : Json("auto")},
            {"groups", settings.groups ? Json(settings.groups->string()) : Json()},
            {"window", framing.window},
            {"hop", framing.hop()},
            {"seed", settings.seed},
            {"threads", notes.summary.threads}}},
          {"version", BTD_VERSION}};
}

}  // namespace

bool is_separation_result(const std::string& name) {
  for (Index k = 0; k < demix::SeparationOptions::most_instruments; ++k) {
    if (name == stem_file_name(k)) return true;
  }
  return name == report_name || name == notes_name || name == note_spectra_name ||
         name == note_activations_name;
}

void save_results(const SeparateRun& run, OutputFolder& folder) {
  const demix::Separation& result = run.result;
  for (Index k = 0; k < run.settings.instruments; ++k) {
    folder.write(stem_file_name(k),
                 [&](std::ostream& out) { write_wav(out, result.stems[k], run.bits); });
  }
  folder.write(notes_name, [&](std::ostream& out) { write_notes(out, run); });
  folder.write(note_spectra_name,
               [&](std::ostream& out) { write_npy(out, view(result.notes.spectra)); });
  folder.write(note_activations_name,
               [&](std::ostream& out) { write_npy(out, view(result.notes.activations)); });
  if (run.settings.output.report)
    folder.write(report_name, [&](std::ostream& out) { out << separation_report(run).source(); });
  folder.commit(separation_summary(run));
}

}  // namespace btd::cli
