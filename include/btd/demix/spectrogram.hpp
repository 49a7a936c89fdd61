#pragma once

#include <unsupported/Eigen/FFT>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "btd/core/parallel.hpp"
#include "btd/demix/detail.hpp"
#include "btd/demix/sound.hpp"

namespace btd::demix {

/// How a sound is cut into overlapping frames. Frame t is centred on sample t * hop().
struct Framing {
  static constexpr Index overlap = 4;

  /// A window near 93 ms, which parts the harmonics of low notes and still follows quick ones.
  /// Its length has only the factors 2, 3 and 5, for which the FFT is fast.
  explicit Framing(double samples_per_second) : rate(samples_per_second) {
    const double wanted = 0.093 * rate;
    for (Index unit = overlap; unit < 1 << 16; unit *= 2) {
      for (const Index size : {4 * unit, 5 * unit, 6 * unit}) {
        if (std::abs(static_cast<double>(size) - wanted) <
            std::abs(static_cast<double>(window) - wanted))
          window = size;
      }
    }
  }

  [[nodiscard]] Index hop() const { return window / overlap; }
  [[nodiscard]] Index bins() const { return window / 2 + 1; }
  [[nodiscard]] Index frames(Index samples) const { return detail::divide_up(samples, hop()) + 1; }
  [[nodiscard]] double hertz_per_bin() const { return rate / static_cast<double>(window); }

  double rate;
  Index window = 0;
};

namespace detail {

/// The short-time Fourier transform under a Hann window, a frame at a time. One for each thread.
class FrameTransform {
 public:
  /// Spectra are of the signal divided by `level`, so that their squares fit a float.
  FrameTransform(const Framing& framing, float level)
      : framing_(framing),
        level_(level),
        taper_(Eigen::ArrayXf::LinSpaced(framing.window + 1, 0, std::numbers::pi_v<float>)
                   .head(framing.window)
                   .sin()
                   .square()),
        frame_(framing.window) {
    fft_.SetFlag(Eigen::FFT<float>::HalfSpectrum);
  }

  Eigen::ArrayXcf spectrum(const Eigen::Ref<const Eigen::VectorXf>& signal, Index t) {
    const auto [in_signal, in_frame, count] = extent(t, signal.size());
    frame_.setZero();
    frame_.segment(in_frame, count) =
        signal.segment(in_signal, count).array() / level_ * taper_.segment(in_frame, count);
    Eigen::ArrayXcf result(framing_.bins());
    fft_.fwd(result.data(), frame_.data(), framing_.window);
    return result;
  }

  /// Adding every frame of a signal's transform gives the signal back, except within half a window
  /// of its ends, which need the frames -1 and `frames` too.
  void add_inverse(const Eigen::ArrayXcf& values, Index t, Eigen::Ref<Eigen::VectorXf> signal) {
    constexpr float sum_of_squared_tapers = 3.0F * Framing::overlap / 8;
    const auto [in_signal, in_frame, count] = extent(t, signal.size());
    fft_.inv(frame_.data(), values.data(), framing_.window);
    signal.segment(in_signal, count).array() +=
        (frame_ * taper_).segment(in_frame, count) * (level_ / sum_of_squared_tapers);
  }

 private:
  struct Extent {
    Index in_signal;
    Index in_frame;
    Index count;
  };

  [[nodiscard]] Extent extent(Index t, Index samples) const {
    const Index start = t * framing_.hop() - framing_.window / 2;
    const Index first = std::clamp<Index>(start, 0, samples);
    return {first, std::max<Index>(first - start, 0),
            std::clamp<Index>(start + framing_.window, 0, samples) - first};
  }

  Framing framing_;
  float level_;
  Eigen::ArrayXf taper_;
  Eigen::ArrayXf frame_;
  Eigen::FFT<float> fft_;
};

}  // namespace detail

/// What the notes are fitted to: a row for each frequency up to 8 kHz, and a column for each frame.
struct Spectrogram {
  /// Magnitudes are raised to this power, so that least squares heeds weak harmonics too.
  static constexpr float exponent = 0.6F;
  static constexpr double highest_hertz = 8000;

  Framing framing;
  /// (The channels' summed power)^(exponent / 2), with the largest entry 1.
  Matrix<float> values;
  /// The right channel's share of that power. Empty for a mono sound.
  Matrix<float> balance = {};

  /// The power that values of the spectrogram, or of its factors, stand for.
  template <class Values>
  static Matrix<float> power_of(const Values& compressed) {
    return compressed.array().pow(2 / exponent);
  }
};

/// `sound` must be valid.
inline Spectrogram spectrogram_of(const Sound& sound, int threads = 0) {
  const Framing framing(sound.rate);
  const Index frames = framing.frames(sound.length());
  const Index bins = std::min(
      framing.bins(), static_cast<Index>(Spectrogram::highest_hertz / framing.hertz_per_bin()));
  const bool stereo = sound.channels() == 2;
  Spectrogram result{framing, Matrix<float>(bins, frames),
                     Matrix<float>(bins, stereo ? frames : 0)};
  const float level = sound.peak();
  const int parts = detail::Threads(threads).for_work(10 * frames * framing.window);
  detail::for_each_tile({.count = frames, .parts = parts}, [&](int, Index first, Index count) {
    detail::FrameTransform transform(framing, level);
    for (Index t = first; t < first + count; ++t) {
      Eigen::ArrayXf power = transform.spectrum(sound.samples.col(0), t).head(bins).abs2();
      if (stereo) {
        const Eigen::ArrayXf right = transform.spectrum(sound.samples.col(1), t).head(bins).abs2();
        power += right;
        result.balance.col(t) = (power > 0).select(right / power, 0.5F);
      }
      result.values.col(t) =
          power.unaryExpr([](float x) { return std::pow(x, Spectrogram::exponent / 2); });
    }
  });
  result.values /= std::max(result.values.maxCoeff(), std::numeric_limits<float>::min());
  return result;
}

}  // namespace btd::demix
