#pragma once

#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "btd/btd.hpp"
#include "btd/demix/detail.hpp"
#include "btd/demix/separation.hpp"

// Notes by factorization. From a random start, a component readily takes in two pitches that sound
// together, and no grouping can part them. So each one is tied to the harmonics of a single pitch.

namespace btd::demix {
namespace detail {

/// The constraint on the spectra: nonnegative where `allowed` is 1, and zero elsewhere.
struct OnHarmonics {
  Matrix<float> allowed;

  template <Real S>
  void apply(const TensorRef<S>& x) const {
    each_entry(x, [](S& entry, float open) { entry = open > 0 ? std::max<S>(entry, 0) : 0; });
  }

  template <Real S>
  [[nodiscard]] bool check(const TensorRef<const S>& x) const {
    bool holds = true;
    each_entry(x, [&](S entry, float open) { holds &= open > 0 ? entry >= 0 : entry == 0; });
    return holds;
  }

  static ConstraintTraits traits(const Shape& /*shape*/) {
    return {.bounds = {.lower = 0}, .cone = true, .convex = true};
  }
  static std::string name() { return "harmonic"; }

 private:
  template <class T, class Visit>
  void each_entry(const TensorRef<T>& x, Visit visit) const {
    for (Index r = 0; r < allowed.cols(); ++r) {
      for (Index f = 0; f < allowed.rows(); ++f)
        visit(x.data()[f * x.strides()[0] + r * x.strides()[1]], allowed(f, r));
    }
  }
};

class NoteFinder {
 public:
  NoteFinder(const Spectrogram& spectrogram, const SeparationOptions& options)
      : spectrogram_(&spectrogram), options_(&options) {}

  Notes find() {
    fit_every_pitch();
    keep_strongest(notes_.weights(), 0.01, 2 * options_->rank.value_or(0));
    refit(20);
    // What a dropped note held passes to others, which changes what they are worth.
    for (int round = 0; round < 3; ++round) {
      raise_subharmonics();
      keep_strongest(distinct_weights(), 0.025, options_->rank.value_or(0));
      refit(10);
    }
    return std::move(notes_);
  }

 private:
  /// As a share of the frequency: half a semitone each way.
  static constexpr double room_for_vibrato = 0.03;

  [[nodiscard]] int top_pitch() const {
    int pitch = highest_pitch;
    while (hertz_of(pitch + 1) >= spectrogram_->framing.rate / 2) --pitch;
    return pitch;
  }

  [[nodiscard]] Eigen::VectorXf comb_at(int pitch, double slack) const {
    return HarmonicSeries(hertz_of(pitch + notes_.tuning), spectrogram_->framing)
        .comb(spectrogram_->values.rows(), slack);
  }

  [[nodiscard]] Matrix<float> combs(double slack) const {
    Matrix<float> all(spectrogram_->values.rows(), notes_.size());
    for (Index r = 0; r < all.cols(); ++r)
      all.col(r) = comb_at(notes_.pitch(r), slack).normalized();
    return all;
  }

  [[nodiscard]] Matrix<float> allowed_bins() const { return combs(room_for_vibrato).cwiseSign(); }

  void fit_every_pitch() {
    notes_.tuning = tuning_of(*spectrogram_);
    for (int pitch = lowest_pitch; pitch <= top_pitch(); ++pitch) notes_.pitches.push_back(pitch);
    fit({frozen(mode(0), combs(room_for_vibrato / 3))}, 10);
  }

  void refit(int iterations) {
    // The spectra share one step size, which suits them all once the activations have one length.
    const Eigen::VectorXf lengths = notes_.activations.rowwise().norm();
    const Matrix<float> W = notes_.spectra * lengths.asDiagonal();
    const Matrix<float> H = lengths.cwiseInverse().asDiagonal() * notes_.activations;
    fit({start_at(mode(0), W), start_at(core, H)}, iterations);
  }

  /// A few iterations are enough, since every start is close to the answer.
  void fit(std::vector<Given> given, int iterations) {
    const auto goes_on = [this](const Progress&) {
      return !options_->callback || options_->callback();
    };
    auto found = factorize<Tucker1>(
        spectrogram_->values, notes_.size(),
        constraints(on_core(nonnegative), on_mode(0, OnHarmonics{allowed_bins()})),
        {.max_iterations = iterations,
         .compression = Compression::never,
         .given = std::move(given),
         .seed = options_->seed,
         .threads = options_->threads,
         .callback = goes_on});
    found.summary.iterations += notes_.summary.iterations;
    notes_.summary = std::move(found.summary);
    notes_.spectra = found.model.matrix();
    notes_.activations = Eigen::Map<const Matrix<float>>(found.model.core().data(), notes_.size(),
                                                         spectrogram_->values.cols());
    std::vector<Index> sounding;
    for (Index r = 0; r < notes_.size(); ++r) {
      notes_.activations.row(r) *= notes_.spectra.col(r).norm();
      notes_.spectra.col(r).normalize();
      if (notes_.activations.row(r).squaredNorm() > 0) sounding.push_back(r);
    }
    if (sounding.empty()) refuse("the sound holds no notes");
    notes_.keep(sounding);
  }

  /// A pitch can imitate a higher one, by using every second, third, ... of its harmonics. This
  /// gives the highest pitch whose harmonics hold nine tenths of note r.
  [[nodiscard]] int heard_pitch(Index r) const {
    int heard = notes_.pitch(r);
    for (const int interval : harmonic_intervals) {
      const int pitch = notes_.pitch(r) + interval;
      const Eigen::VectorXf teeth = comb_at(pitch, room_for_vibrato).cwiseSign();
      if (pitch <= top_pitch() && teeth.dot(notes_.spectra.col(r).cwiseAbs2()) > 0.9F)
        heard = pitch;
    }
    return heard;
  }

  /// Moves each note to its heard pitch, merging those that meet there.
  void raise_subharmonics() {
    std::map<int, std::vector<Index>> meeting;
    for (Index r = 0; r < notes_.size(); ++r) meeting[heard_pitch(r)].push_back(r);
    Notes raised = notes_;
    std::vector<Index> kept;
    for (const auto& [pitch, merged] : meeting) {
      const Index k = kept.emplace_back(std::ssize(kept));
      at(raised.pitches, k) = pitch;
      raised.spectra.col(k).setZero();
      raised.activations.row(k).setZero();
      for (const Index r : merged) {
        raised.spectra.col(k) += notes_.spectra.col(r) * notes_.activations.row(r).sum();
        raised.activations.row(k) += notes_.activations.row(r);
      }
      raised.spectra.col(k).normalize();
    }
    raised.keep(kept);
    notes_ = std::move(raised);
  }

  /// Each note's weight, less the share that a lower note could take over: the part of its spectrum
  /// on that note's harmonics, times the squared cosine of their activations.
  [[nodiscard]] Eigen::VectorXd distinct_weights() const {
    const Matrix<float> covered = allowed_bins().transpose() * notes_.spectra.cwiseAbs2();
    const Matrix<float> together = row_cosines(notes_.activations, notes_.activations).cwiseAbs2();
    Eigen::VectorXd worth = notes_.weights();
    for (Index r = 1; r < notes_.size(); ++r)
      worth(r) *= 1 - covered.col(r).cwiseProduct(together.col(r)).head(r).maxCoeff();
    return worth;
  }

  /// Keeps `count` notes or, if that is 0, those worth `share` of the best.
  void keep_strongest(const Eigen::VectorXd& worth, double share, Index count) {
    if (count == 0) count = (worth.array() >= share * worth.maxCoeff()).count();
    if (count >= notes_.size()) return;
    std::vector<Index> kept(notes_.pitches.size());
    std::iota(kept.begin(), kept.end(), 0);
    std::sort(kept.begin(), kept.end(),
              [&](Index a, Index b) { return std::pair(-worth(a), a) < std::pair(-worth(b), b); });
    kept.resize(static_cast<std::size_t>(count));
    std::sort(kept.begin(), kept.end());
    notes_.keep(kept);
  }

  const Spectrogram* spectrogram_;
  const SeparationOptions* options_;
  Notes notes_;
};

}  // namespace detail

/// The notes do not depend on the number of instruments, or on which of them are assigned.
inline Notes find_notes(const Spectrogram& spectrogram, const SeparationOptions& options = {}) {
  return detail::NoteFinder(spectrogram, options).find();
}

}  // namespace btd::demix
