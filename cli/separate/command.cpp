#include "separate/command.hpp"

#include <iostream>

#include "btd/demix/audio.hpp"
#include "btd/io/reading.hpp"
#include "input/audio_file.hpp"
#include "input/named_columns.hpp"
#include "parsing.hpp"
#include "separate/result_files.hpp"
#include "signals.hpp"

namespace btd::cli {
namespace {

/// The rows whose instrument is not blank.
std::map<std::string, Index> read_note_groups(const NamedColumns& table, Index instruments) {
  const std::size_t names = table.require("note", "the notes' column");
  const std::size_t numbers = table.require("instrument", "the instruments' column");
  std::map<std::string, Index> assigned;
  for (const TableRow& row : table.rows) {
    const std::string note(trimmed(row.cells[names]));
    const double number = table.number(row, numbers);
    if (std::isnan(number)) continue;
    if (number < 1 || number > static_cast<double>(instruments) || number != std::floor(number)) {
      reject(table.place(row) + ": the instrument", row.cells[numbers],
             "from 1 to " + std::to_string(instruments) + ", or blank");
    }
    if (!assigned.emplace(note, static_cast<Index>(number) - 1).second)
      detail::refuse(table.place(row), ": note ", detail::excerpt(note), " is listed twice");
  }
  return assigned;
}

std::vector<std::string> stem_warnings(const SeparateRun& run, float peak_of_mix) {
  std::vector<std::string> warnings;
  const demix::Separation& result = run.result;
  for (Index k = 0; k < run.settings.instruments; ++k) {
    if (run.notes_of(k).empty())
      warnings.push_back(stem_file_name(k) + " is silent, since no note is assigned to it.");
    if (const float peak = result.stems[k].peak(); peak > 1.001F * std::max(peak_of_mix, 1.0F)) {
      warnings.push_back(
          stem_file_name(k) + " peaks at " + significant(peak, 3) +
          " of full scale. Its floats hold that unclipped; turn it down to play it.");
    }
  }
  // Enough harmonic combs fit noise well, so the error does not show it.
  if (demix::detail::pitch_persistence(result.spectrogram) < 0.1) {
    warnings.emplace_back(
        "Hardly any pitch lasts a tenth of a second, as in noise, so these may not be real notes.");
  }
  if (result.notes.summary.relative_error > 0.5) {
    warnings.emplace_back(
        "The notes fit the sound poorly. Drums, noise and gliding pitches are not separated.");
  }
  return warnings;
}

void announce_stems(const SeparateRun& run) {
  if (run.result.notes.summary.stop_reason == StopReason::cancelled) {
    throw std::runtime_error("interrupted; saved the stems of the notes so far in " +
                             run.settings.output.folder.string());
  }
  std::cout << counted(run.result.notes.size(), "note") << " in "
            << counted(run.settings.instruments, "instrument") << ", from "
            << duration_text(run.result.stems.front().seconds()) << " of sound, in "
            << duration_text(run.result.seconds) << '\n';
  for (Index k = 0; k < run.settings.instruments; ++k)
    std::cout << stem_file_name(k) << ": " << joined(run.notes_of(k), " ") << '\n';
  announce_results(run.settings.output, {run.warnings});
}

}  // namespace

void run_separate(const SeparateSettings& settings) {
  demix::SeparationOptions options{.instruments = settings.instruments,
                                   .rank = settings.rank,
                                   .seed = settings.seed,
                                   .threads = settings.threads,
                                   .callback = [] { return !stop_requested(); }};
  options.validate();
  std::optional<NamedColumns> groups;
  if (const auto& path = settings.groups) {
    options.assigned = detail::naming_file(*path, [&] {
      return read_note_groups(groups.emplace(read_named_columns(*path, settings.table)),
                              settings.instruments);
    });
  }
  const AudioFile mix = read_audio(settings.input);

  defer_signals();
  // The groups are not guarded as an input, so that notes.csv can be edited where it lies. The one
  // that replaces it keeps its blanks and added columns.
  OutputFolder folder(settings.output.folder, {settings.input}, is_separation_result);
  SeparateRun run{settings, demix::separate(mix.sound, options)};
  if (mix.bits && demix::round_stems(run.result.stems, mix.sound, *mix.bits)) run.bits = mix.bits;
  run.given_groups = std::move(groups);
  run.warnings = stem_warnings(run, mix.sound.peak());
  save_results(run, folder);
  announce_stems(run);
}

}  // namespace btd::cli
