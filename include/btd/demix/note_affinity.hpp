#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "btd/demix/detail.hpp"
#include "btd/demix/notes.hpp"

// The evidence that two notes come from one instrument. No cue is reliable alone.

namespace btd::demix::detail {

/// A row for each note: coefficients 1 to 9 of the cosine transform of log(1 + 1000 m / max m),
/// where m is the note's power in 20 mel bands.
inline Matrix<float> mel_cepstra(const Matrix<float>& power, const Framing& framing) {
  constexpr Index bands = 20;
  const auto mel = [&](Index bin) {
    return std::log1p(static_cast<double>(bin) * framing.hertz_per_bin() / 700);
  };
  Matrix<float> triangles(bands, power.rows());
  Matrix<float> cosines(bands, 9);
  for (Index b = 0; b < bands; ++b) {
    const auto band = static_cast<double>(b);
    for (Index f = 0; f < power.rows(); ++f) {
      const double offset = (bands + 1) * mel(f) / mel(power.rows() - 1) - (band + 1);
      triangles(b, f) = static_cast<float>(std::max(1 - std::abs(offset), 0.0));
    }
    for (Index c = 0; c < cosines.cols(); ++c) {
      const double angle = std::numbers::pi * (band + 0.5) * static_cast<double>(c + 1) / bands;
      cosines(b, c) = static_cast<float>(std::sqrt(2.0 / bands) * std::cos(angle));
    }
  }
  Matrix<float> m = triangles * power;
  for (Index r = 0; r < m.cols(); ++r) {
    const float most = m.col(r).maxCoeff();
    if (most > 0) m.col(r) = (m.col(r).array() / most * 1000).log1p();
  }
  return m.transpose() * cosines;
}

/// A row for each note: the fourth root of each of its first ten harmonics' share of their power.
inline Matrix<float> harmonic_profiles(const Notes& notes, const Matrix<float>& power,
                                       const Framing& framing) {
  Matrix<float> profiles = Matrix<float>::Zero(notes.size(), 10);
  for (Index r = 0; r < notes.size(); ++r) {
    const HarmonicSeries series(notes.hertz(r), framing);
    for (Index f = 0; f < power.rows(); ++f) {
      const auto h = static_cast<Index>(series.nearest(f)) - 1;
      if (h < profiles.cols()) profiles(r, h) += power(f, r);
    }
    profiles.row(r) = profiles.row(r).cwiseSqrt().normalized().cwiseSqrt();
  }
  return profiles;
}

/// The squared rise of each activation over three frames, starting from silence.
inline Matrix<float> squared_rises(const Matrix<float>& activations) {
  const Index later = activations.cols() - 3;
  Matrix<float> change = activations;
  change.rightCols(later) -= activations.leftCols(later);
  return change.cwiseMax(0).cwiseAbs2();
}

/// The right channel's share of each note, read where that note dominates. 0 for a mono sound.
inline Eigen::VectorXf note_balances(const Spectrogram& spectrogram, const Notes& notes) {
  Eigen::ArrayXd right = Eigen::ArrayXd::Zero(notes.size());
  Eigen::ArrayXd both = right;
  // Neighbouring frames overlap, and would add little.
  for (Index t = 0; t < spectrogram.balance.cols(); t += 2) {
    const Eigen::ArrayXf model = (notes.spectra * notes.activations.col(t)).array() + 1e-6F;
    for (Index r = 0; r < notes.size(); ++r) {
      if (notes.activations(r, t) == 0) continue;
      const auto own = notes.spectra.col(r).array() * notes.activations(r, t);
      const Eigen::ArrayXf trust = own * (own / model).square().square();
      right(r) += (trust * spectrogram.balance.col(t).array()).sum();
      both(r) += trust.sum();
    }
  }
  return (both > 0).select(right / both, 0).cast<float>();
}

inline bool is_harmonic_interval(int semitones) {
  return std::count(harmonic_intervals.begin(), harmonic_intervals.end(), semitones) > 0;
}

/// What is measured of each note and of each pair.
class NoteCues {
 public:
  NoteCues(const Spectrogram& spectrogram, const Notes& notes)
      : notes_(&notes), balances_(note_balances(spectrogram, notes)) {
    const Matrix<float> power = Spectrogram::power_of(notes.spectra);
    cepstra_ = mel_cepstra(power, spectrogram.framing);
    profiles_ = harmonic_profiles(notes, power, spectrogram.framing);
    const Matrix<float> amplitudes = Spectrogram::power_of(notes.activations).cwiseSqrt();
    overlap_ = row_cosines(amplitudes, amplitudes).cwiseSqrt();
    const Matrix<float> starts = squared_rises(notes.activations);
    const Matrix<float> ends = squared_rises(-notes.activations);
    common_starts_ = row_cosines(starts, starts);
    follows_ = row_cosines(smoothed_in_time(starts, 2), smoothed_in_time(ends, 2));
    sharpness_ =
        ((starts.rowwise().sum().array() + 1e-9F) / (ends.rowwise().sum().array() + 1e-9F)).log();
  }

  /// The log odds that notes i and j have one instrument. The weights are those of a logistic
  /// regression on rendered duos (docs/audio.md).
  [[nodiscard]] double log_odds(Index i, Index j) const {
    const int semitones = std::abs(notes_->pitch(i) - notes_->pitch(j));
    // An instrument's harmonics keep their proportions only over a few semitones.
    const double timbre =
        -0.15 * (cepstra_.row(i) - cepstra_.row(j)).norm() -
        0.5 * (profiles_.row(i) - profiles_.row(j)).norm() * std::exp(-semitones / 8.0);
    // A plucked note rises much faster than it falls; a blown one does not.
    const double attack = -0.8 * std::abs(sharpness_(i) - sharpness_(j));
    // One player's notes follow each other, or start together as a chord. They seldom just overlap.
    const double timing = -1.6 * overlap_(i, j) + 1.1 * common_starts_(i, j) +
                          0.5 * (follows_(i, j) + follows_(j, i));
    const double interval =
        -0.2 * std::min(semitones / 12.0, 2.0) - (is_harmonic_interval(semitones) ? 0.5 : 0);
    return 2.3 + timbre + attack + timing + interval;
  }

  /// From 0 for notes in one place to 1 for notes in opposite channels.
  [[nodiscard]] double stereo_distance(Index i, Index j) const {
    return std::abs(balances_(i) - balances_(j));
  }

 private:
  const Notes* notes_;
  Eigen::VectorXf balances_;
  Eigen::VectorXf sharpness_;
  Matrix<float> cepstra_;
  Matrix<float> profiles_;
  Matrix<float> overlap_;
  Matrix<float> common_starts_;
  Matrix<float> follows_;
};

/// How much each note counts, summing to 1. The power keeps one loud note from deciding alone.
inline Eigen::VectorXd grouping_weights(const Notes& notes) {
  const Eigen::VectorXd weights = notes.weights().array().pow(0.8);
  return weights / weights.sum();
}

/// Notes x notes, positive for pairs that belong together. Rows and columns have a weighted mean of
/// zero: a note unlike all others would otherwise be given an instrument to itself.
inline Matrix<double> note_affinities(const Spectrogram& spectrogram, const Notes& notes) {
  const NoteCues cues(spectrogram, notes);
  // With the full 1, a strong note would be sure of its instrument on its own word.
  Matrix<double> A = 0.3 * Matrix<double>::Identity(notes.size(), notes.size());
  for (Index i = 0; i < notes.size(); ++i) {
    for (Index j = 0; j < i; ++j)
      A(i, j) = A(j, i) = std::tanh(cues.log_odds(i, j) / 2) - 2 * cues.stereo_distance(i, j);
  }
  const Eigen::VectorXd weights = grouping_weights(notes);
  const Eigen::VectorXd means = A * weights;
  A.colwise() -= means;
  A.rowwise() -= means.transpose();
  return A.array() + means.dot(weights);
}

}  // namespace btd::demix::detail
