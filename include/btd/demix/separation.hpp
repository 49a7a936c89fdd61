#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "btd/demix/notes.hpp"

// What `separate` takes and returns.

namespace btd::demix {

struct SeparationOptions {
  static constexpr Index most_instruments = 8;

  Index instruments = 2;
  /// The most notes to find. Unset, all that stand out are kept.
  std::optional<Index> rank = {};
  /// Notes, by names such as "C#4", that go wholly to an instrument, counted from 0. The others are
  /// grouped around them.
  std::map<std::string, Index> assigned = {};
  std::uint64_t seed = 0;
  /// 0 uses as many as OpenMP offers.
  int threads = 0;
  /// Once this returns false, the notes are taken as they stand.
  std::function<bool()> callback = {};

  void validate() const {
    constexpr Index pitches = highest_pitch - lowest_pitch + 1;
    if (instruments < 1 || instruments > most_instruments)
      detail::refuse("instruments is ", instruments, ", but must be from 1 to ", most_instruments);
    if (rank && (*rank < instruments || *rank > pitches)) {
      detail::refuse("rank is ", *rank, ", but with ", instruments, " instruments it must be from ",
                     instruments, " to ", pitches);
    }
    for (const auto& [note, instrument] : assigned) {
      if (instrument < 0 || instrument >= instruments)
        detail::refuse("note ", note, " is assigned to instrument ", instrument,
                       ", but they count from 0 to ", instruments - 1);
    }
  }
};

struct NoteGroups {
  /// Each note's instrument. Unless any note was assigned, 0 has the highest mean pitch.
  std::vector<Index> instruments;
  /// Notes x instruments; each row sums to 1. A note in doubt is shared.
  Matrix<float> shares;

  [[nodiscard]] Index instrument(Index note) const { return detail::at(instruments, note); }
};

struct Separation {
  Spectrogram spectrogram;
  Notes notes = {};
  NoteGroups groups = {};
  /// One for each instrument, shaped as the mix. They sum to it.
  std::vector<Sound> stems = {};
  double seconds = 0;  ///< The wall time of the whole call.
};

}  // namespace btd::demix
