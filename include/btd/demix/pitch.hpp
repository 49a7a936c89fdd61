#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <string>

#include "btd/demix/detail.hpp"
#include "btd/demix/spectrogram.hpp"

// Pitches, and where their harmonics lie in a spectrogram. A pitch is a MIDI number: A4 is 69.

namespace btd::demix {

inline constexpr int lowest_pitch = 28;   // E1, a double bass's lowest string.
inline constexpr int highest_pitch = 96;  // C7, the top of a flute.

/// The semitones from a fundamental up to its harmonics 2, 3, 4, 5, 6 and 8.
inline constexpr std::array harmonic_intervals{12, 19, 24, 28, 31, 36};

inline double hertz_of(double pitch) { return 440 * std::exp2((pitch - 69) / 12); }

/// As in "C#4".
inline std::string pitch_name(int pitch) {
  constexpr std::array letters{"C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B"};
  return detail::at(letters, pitch % 12) + std::to_string(pitch / 12 - 1);
}

namespace detail {

/// How far the strong peaks lie from equal temperament at 440 Hz, in semitones from -1/2 to 1/2:
/// the circular mean of their pitches.
inline double tuning_of(const Spectrogram& spectrogram) {
  constexpr double turn = 2 * std::numbers::pi;
  const Matrix<float>& V = spectrogram.values;
  std::complex<double> sum;
  for (Index t = 0; t < V.cols(); ++t) {
    for (Index f = 1; f + 1 < V.rows(); ++f) {
      if (V(f, t) < 0.1F || V(f, t) <= V(f - 1, t) || V(f, t) < V(f + 1, t)) continue;
      // The top of a parabola through the three logarithms.
      const double below = std::log(std::max(V(f - 1, t) / double{V(f, t)}, 1e-9));
      const double above = std::log(std::max(V(f + 1, t) / double{V(f, t)}, 1e-9));
      const double bin = static_cast<double>(f) + (below - above) / (2 * (below + above));
      const double semitones = 12 * std::log2(bin * spectrogram.framing.hertz_per_bin() / 440);
      sum += std::polar<double>(V(f, t), turn * semitones);
    }
  }
  return std::arg(sum) / turn;
}

/// How far the spectrum's peaks outlast a window: the cosine between its curvature along frequency
/// in each frame and in the next that does not overlap it. Noise of any colour gives about 0, and
/// music 0.4 to 0.9.
inline double pitch_persistence(const Spectrogram& spectrogram) {
  const Matrix<float>& V = spectrogram.values;
  // The lowest bins lie below every pitch, and rumble is steep there.
  const auto curvature = [&, bins = V.rows() - 6](Index t) -> Eigen::VectorXf {
    return 2 * V.col(t).segment(4, bins) - V.col(t).segment(2, bins) - V.col(t).segment(6, bins);
  };
  double shared = 0;
  double earlier_squares = 0;
  double later_squares = 0;
  for (Index t = Framing::overlap; t < V.cols(); ++t) {
    const Eigen::VectorXf earlier = curvature(t - Framing::overlap);
    const Eigen::VectorXf later = curvature(t);
    shared += earlier.dot(later);
    earlier_squares += earlier.squaredNorm();
    later_squares += later.squaredNorm();
  }
  return shared == 0 ? 0 : shared / std::sqrt(earlier_squares * later_squares);
}

/// The multiples of one fundamental, in units of bins.
struct HarmonicSeries {
  HarmonicSeries(double hertz, const Framing& framing)
      : fundamental(hertz / framing.hertz_per_bin()) {}

  /// The harmonic nearest to a bin, counting the fundamental as 1.
  [[nodiscard]] double nearest(Index bin) const {
    return std::max(std::round(static_cast<double>(bin) / fundamental), 1.0);
  }

  /// A peak of height h^-0.8 at each harmonic h. It spans the window's main lobe, two bins each
  /// way, and a further `slack` of its frequency.
  [[nodiscard]] Eigen::VectorXf comb(Index bins, double slack) const {
    Eigen::VectorXf teeth = Eigen::VectorXf::Zero(bins);
    for (Index f = 0; f < bins; ++f) {
      const double centre = nearest(f) * fundamental;
      const double offset = std::abs(static_cast<double>(f) - centre) / (2 + slack * centre);
      const double height = std::cos(offset * std::numbers::pi / 2);
      if (offset < 1) teeth(f) = static_cast<float>(height * height * std::pow(nearest(f), -0.8));
    }
    return teeth;
  }

  double fundamental;
};

}  // namespace detail

}  // namespace btd::demix
