#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "btd/demix/detail.hpp"
#include "btd/demix/pitch.hpp"
#include "btd/solve/summary.hpp"

namespace btd::demix {

/// A spectrogram as spectra * activations, with one component for each pitch that is played.
struct Notes {
  std::vector<int> pitches;        ///< Rising.
  double tuning = 0;               ///< Semitones to add to each pitch.
  Matrix<float> spectra = {};      ///< Bins x notes. Each column has length 1.
  Matrix<float> activations = {};  ///< Notes x frames.
  /// Of the last fit, but with the iterations of all.
  Summary summary = {};

  [[nodiscard]] Index size() const { return std::ssize(pitches); }
  [[nodiscard]] int pitch(Index r) const { return detail::at(pitches, r); }
  [[nodiscard]] std::string name(Index r) const { return pitch_name(pitch(r)); }
  [[nodiscard]] double hertz(Index r) const { return hertz_of(pitch(r) + tuning); }

  /// Each note's share of the notes' summed squares.
  [[nodiscard]] Eigen::VectorXd weights() const {
    const Eigen::VectorXd squares = activations.rowwise().squaredNorm().cast<double>();
    return squares / squares.sum();
  }

  /// `kept` must rise.
  void keep(const std::vector<Index>& kept) {
    for (Index k = 0; k < std::ssize(kept); ++k) {
      const Index r = detail::at(kept, k);
      detail::at(pitches, k) = pitch(r);
      spectra.col(k) = spectra.col(r);
      activations.row(k) = activations.row(r);
    }
    pitches.resize(kept.size());
    spectra.conservativeResize(Eigen::NoChange, size());
    activations.conservativeResize(size(), Eigen::NoChange);
  }
};

namespace detail {

/// The cosine between each row of A and each row of B. It is 0 for a row of zeros.
inline Matrix<float> row_cosines(Matrix<float> A, Matrix<float> B) {
  for (Index r = 0; r < A.rows(); ++r) A.row(r).normalize();
  for (Index r = 0; r < B.rows(); ++r) B.row(r).normalize();
  return A * B.transpose();
}

/// Each row's mean over the frames within `reach` of each frame, with silence beyond the ends.
inline Matrix<float> smoothed_in_time(const Matrix<float>& X, Index reach) {
  Matrix<float> means(X.rows(), X.cols());
  for (Index t = 0; t < X.cols(); ++t) {
    const Index first = std::max<Index>(t - reach, 0);
    means.col(t) = X.middleCols(first, std::min(t + reach + 1, X.cols()) - first).rowwise().sum();
  }
  return means / static_cast<float>(2 * reach + 1);
}

}  // namespace detail

}  // namespace btd::demix
