#include "btd/demix/audio.hpp"
#include "duo.hpp"
#include "refusal.hpp"

namespace btd::test {
namespace {

using demix::separate;
using demix::Sound;

constexpr double duo_rate = 4000;

Sound generated_duo(double rate = duo_rate) {
  return {blown_melody().play(rate) + plucked_bass().play(rate), rate};
}

float worst_gap_to_mix(const std::vector<Sound>& stems, const Sound& mix) {
  Matrix<float> rest = mix.samples;
  for (const Sound& stem : stems) rest -= stem.samples;
  return rest.cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
}

TEST_CASE("a duo is separated at any sample rate") {
  const double rate = GENERATE(4000.0, 11025.0);
  const Sound mix = generated_duo(rate);
  const auto found = separate(mix);
  // The click at the start of a note may be a faint note of its own.
  std::map<int, Index> strong;
  for (Index r = 0; r < found.notes.size(); ++r) {
    if (found.notes.weights()(r) > 0.05) strong[found.notes.pitch(r)] = found.groups.instrument(r);
  }
  CHECK(strong == std::map<int, Index>{{49, 1}, {51, 1}, {72, 0}, {74, 0}, {76, 0}});
  CHECK(si_sdr(found.stems[0].samples, blown_melody().play(rate)) > 15);
  CHECK(si_sdr(found.stems[1].samples, plucked_bass().play(rate)) > 15);
  CHECK(worst_gap_to_mix(found.stems, mix) < 1e-6);

  const Matrix<float>& V = found.spectrogram.values;
  CHECK((found.notes.spectra * found.notes.activations - V).norm() / V.norm() ==
        Approx(found.notes.summary.relative_error).epsilon(1e-3));
}

TEST_CASE("stems sum to noise of any length, up to its first and last samples") {
  const Index length = demix::Framing(duo_rate).window + GENERATE(0, 1, 95);
  Sound noise{Matrix<float>(length, 2), duo_rate};
  Random random;
  for (float& sample : noise.samples.reshaped())
    sample = static_cast<float>(random.uniform() - 0.5);
  CHECK(worst_gap_to_mix(separate(noise, {.instruments = 3, .rank = 4}).stems, noise) < 1e-6);
}

TEST_CASE("separation does not depend on the level, or on a silence") {
  const float level = GENERATE(1e-30F, 1e30F);
  Sound mix = generated_duo();
  const Index length = mix.length();
  mix.samples.conservativeResizeLike(Matrix<float>::Zero(length + 2000, 1));
  mix.samples *= level;
  const auto found = separate(mix);
  CHECK(si_sdr(found.stems[0].samples.topRows(length), blown_melody().play(duo_rate)) > 15);
  CHECK(worst_gap_to_mix(found.stems, mix) / level < 1e-6);
}

TEST_CASE("a constant offset does not change the separation") {
  Sound mix = generated_duo();
  mix.samples.array() += 2;
  const auto found = separate(mix);
  CHECK(si_sdr(found.stems[1].samples, plucked_bass().play(duo_rate)) > 15);
  CHECK(worst_gap_to_mix(found.stems, mix) < 1e-5);
}

TEST_CASE("the tuning is measured, and notes keep their names") {
  const auto found = separate({Voice{{68.7, 71.7}}.play(duo_rate), duo_rate}, {.instruments = 1});
  CHECK(found.notes.tuning == Approx(-0.3).margin(0.02));
  REQUIRE(found.notes.size() == 2);
  CHECK(found.notes.name(0) == "A4");
  CHECK(found.notes.name(1) == "C5");
}

TEST_CASE("like voices that cross are told apart by their places, even in opposite phase") {
  const Matrix<float> first = Voice{{60, 71, 62}}.play(duo_rate);
  const Matrix<float> second = Voice{{70, 61, 68}}.play(duo_rate);
  Sound mix{Matrix<float>(first.rows(), 2), duo_rate};
  mix.samples << first + 0.4F * second, -0.4F * first - second;
  const auto found = separate(mix);
  CHECK(si_sdr(found.stems[0].samples.col(1), second) > 15);
  CHECK(si_sdr(found.stems[1].samples.col(0), first) > 15);
}

TEST_CASE("assigned notes go wholly where they are put, and draw their like along") {
  const Sound mix = generated_duo();
  const auto found = separate(mix, {.assigned = {{"C5", 1}, {"D5", 1}, {"C#3", 0}}});
  CHECK(found.groups.instruments == std::vector<Index>{0, 0, 1, 1, 1});
  CHECK(found.groups.shares(2, 1) == 1);
  CHECK(found.notes.spectra == separate(mix, {.instruments = 3}).notes.spectra);
}

TEST_CASE("rounded stems sum exactly to the mix, unless they would clip") {
  Sound mix = generated_duo();
  mix.samples = (mix.samples * 32768).array().round() / 32768;
  std::vector<Sound> stems = separate(mix, {.instruments = 3}).stems;
  std::vector<Sound> loud = stems;
  REQUIRE(demix::round_stems(stems, mix, 16));
  CHECK(worst_gap_to_mix(stems, mix) == 0);
  const Eigen::ArrayXXf integers = stems[1].samples * 32768;
  CHECK((integers == integers.round()).all());

  loud[0].samples(9) = 1.2F;
  CHECK_FALSE(demix::round_stems(loud, mix, 16));
  CHECK(loud[0].samples(9) == 1.2F);
}

TEST_CASE("a cancelled separation still gives stems that sum to the mix") {
  const Sound mix = generated_duo();
  const auto found = separate(mix, {.callback = [] { return false; }});
  CHECK(found.notes.summary.stop_reason == StopReason::cancelled);
  CHECK(worst_gap_to_mix(found.stems, mix) < 1e-6);
}

TEST_CASE("sounds and options that cannot be separated are refused") {
  const Sound mix = generated_duo();
  check_refusal([] { separate({Matrix<float>::Zero(4000, 1), duo_rate}); }, {"silent"});
  check_refusal([] { separate({Matrix<float>(0, 1), duo_rate}); }, {"no samples"});
  check_refusal([&] { separate({mix.samples.topRows(99), duo_rate}); }, {"one window", "99"});
  check_refusal([&] { separate({mix.samples.replicate(1, 3), duo_rate}); }, {"3 channels"});
  check_refusal([&] { separate({mix.samples, 0}); }, {"rate is 0"});
  check_refusal([] { Sound::require_size(Index{1} << 62, 2, 44100); }, {"too long"});
  Sound broken = mix;
  broken.samples(77) = std::numeric_limits<float>::quiet_NaN();
  check_refusal([&] { separate(broken); }, {"sample 77", "NaN"});
  check_refusal([&] { separate(mix, {.instruments = 0}); }, {"instruments is 0"});
  check_refusal([&] { separate(mix, {.rank = 1}); }, {"rank is 1"});
  check_refusal([&] { separate(mix, {.instruments = 8}); }, {"more instruments (8) than notes"});
  check_refusal([&] { separate(mix, {.assigned = {{"C5", 2}}}); }, {"C5", "instrument 2"});
  check_refusal([&] { separate(mix, {.assigned = {{"H9", 0}}}); }, {"H9", "no such note"});
}

}  // namespace
}  // namespace btd::test
