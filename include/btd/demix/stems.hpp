#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "btd/demix/detail.hpp"
#include "btd/demix/separation.hpp"

// From grouped notes to sound, by soft masks.

namespace btd::demix {
namespace detail {

/// The spectra over all `bins`. A low floor under each gives the noise between the harmonics, and
/// all that lies above the spectrogram, to the notes that sound at the time.
inline Matrix<float> spectra_for_masks(const Notes& notes, Index bins) {
  Matrix<float> spectra = (0.05F * notes.spectra.colwise().mean()).replicate(bins, 1);
  const Index fitted = notes.spectra.rows();
  spectra.topRows(fitted) += notes.spectra;
  spectra.bottomRows(bins - fitted).rowwise() +=
      notes.spectra.bottomRows(fitted / 2).colwise().mean();
  return spectra;
}

/// The notes' shares in one frame, given their `power` around it. An instrument that is busy with
/// other notes is the less likely to be playing this one, which parts a pitch that two take in
/// turn.
inline Matrix<float> shares_in_frame(const NoteGroups& groups, const Eigen::VectorXf& power) {
  Eigen::VectorXf playing = Eigen::VectorXf::Zero(groups.shares.cols());
  for (Index r = 0; r < power.size(); ++r) playing(groups.instrument(r)) += power(r);
  Matrix<float> shares = groups.shares;
  for (Index r = 0; r < power.size(); ++r) {
    for (Index k = 0; k < playing.size(); ++k) {
      const float others = playing(k) - (k == groups.instrument(r) ? power(r) : 0);
      if (others > 0) shares(r, k) *= std::exp(-1.5F * others / (others + power(r)));
    }
    shares.row(r) /= shares.row(r).sum();
  }
  return shares;
}

/// Bins x instruments: m_k^2 / sum m^2, where m_k is instrument k's part of the model.
inline Matrix<float> masks_in_frame(const Matrix<float>& spectra, const Matrix<float>& shares,
                                    Eigen::VectorXf activations) {
  // Where no note sounds, all count alike.
  const float loudest = activations.maxCoeff();
  activations = loudest > 0 ? (activations / loudest).eval() : activations.setOnes();
  Matrix<float> masks(spectra.rows(), shares.cols());
  for (Index k = 0; k < shares.cols(); ++k)
    masks.col(k) = (spectra * activations.cwiseProduct(shares.col(k))).cwiseAbs2();
  const Eigen::ArrayXf total = masks.rowwise().sum();
  masks.array().colwise() /= total;
  return masks;
}

}  // namespace detail

/// Shares out every bin of the mix's transform among the instruments, so the stems sum to the mix.
inline std::vector<Sound> stems_of(const Sound& mix, const Notes& notes, const NoteGroups& groups,
                                   int threads = 0) {
  const Framing framing(mix.rate);
  const Index frames = framing.frames(mix.length());
  const Matrix<float> spectra = detail::spectra_for_masks(notes, framing.bins());
  const Matrix<float> power = detail::smoothed_in_time(notes.activations.cwiseAbs2(), 3);
  std::vector<Sound> stems(static_cast<std::size_t>(groups.shares.cols()));
  for (Sound& stem : stems) stem = {Matrix<float>::Zero(mix.length(), mix.channels()), mix.rate};
  const float level = mix.peak();
  // Frames overlap, so only the channels can be written side by side.
  const int parts = std::min(detail::Threads(threads).limit(), static_cast<int>(mix.channels()));
  detail::for_each_tile({mix.channels(), 1, 1, parts}, [&](int, Index channel, Index) {
    detail::FrameTransform transform(framing, level);
    for (Index t = -1; t <= frames; ++t) {
      const Index fitted = std::clamp<Index>(t, 0, frames - 1);
      const Matrix<float> masks =
          detail::masks_in_frame(spectra, detail::shares_in_frame(groups, power.col(fitted)),
                                 notes.activations.col(fitted));
      const Eigen::ArrayXcf spectrum = transform.spectrum(mix.samples.col(channel), t);
      for (Index k = 0; k < masks.cols(); ++k) {
        transform.add_inverse(spectrum * masks.col(k).array(), t,
                              detail::at(stems, k).samples.col(channel));
      }
    }
  });
  return stems;
}

/// Rounds the stems of a mix of `bits`-bit integers to such integers, with exactly the mix as their
/// sum. If one might not fit, it changes nothing and returns false.
inline bool round_stems(std::vector<Sound>& stems, const Sound& mix, int bits) {
  const double steps_in_scale = std::ldexp(1.0, bits - 1);
  // Rounding moves a sample by less than this.
  const double margin = 2 / steps_in_scale + 1e-5;
  if (std::any_of(stems.begin(), stems.end(),
                  [&](const Sound& stem) { return stem.peak() > 1 - margin; }))
    return false;
  for (Index i = 0; i < mix.samples.size(); ++i) {
    // Each stem passes its rounding on to the next. A silent one stays silent.
    double owed = mix.samples(i);
    for (const Sound& stem : stems) owed -= stem.samples(i);
    for (Sound& stem : stems) {
      if (stem.samples(i) == 0) continue;
      owed += stem.samples(i);
      stem.samples(i) = static_cast<float>(std::rint(owed * steps_in_scale) / steps_in_scale);
      owed -= stem.samples(i);
    }
  }
  return true;
}

}  // namespace btd::demix
