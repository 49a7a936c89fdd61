#include <sndfile.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <numeric>

#include "btd/core/random.hpp"
#include "catch.hpp"
#include "duo.hpp"
#include "input/audio_file.hpp"
#include "text.hpp"
#include "workbench.hpp"

namespace btd::test {
namespace {

constexpr int wav16 = SF_FORMAT_WAV | SF_FORMAT_PCM_16;
constexpr int flac24 = SF_FORMAT_FLAC | SF_FORMAT_PCM_24;
constexpr int vorbis = SF_FORMAT_OGG | SF_FORMAT_VORBIS;

/// A recording and an output folder to run `btd separate` on.
struct Studio {
  static constexpr int rate = 8000;

  /// A generated duo, in stereo.
  explicit Studio(int format = wav16, Index repeats = 1) {
    record((blown_melody().play(rate) + plucked_bass().play(rate)).replicate(repeats, 2), format);
  }

  void record(const Matrix<float>& samples, int format = wav16) const {
    SF_INFO info{0, rate, static_cast<int>(samples.cols()), format, 0, 0};
    SNDFILE* const file = sf_open(input.c_str(), SFM_WRITE, &info);
    REQUIRE(file != nullptr);
    const Matrix<float> interleaved = samples.transpose();
    sf_writef_float(file, interleaved.data(), samples.rows());
    sf_close(file);
  }

  [[nodiscard]] Arguments command(const std::string& options = "--instruments 2") const {
    Arguments all{"separate", input, "--out", out};
    for (const std::string& word : cli::split(options, ' ')) all.push_back(word);
    return all;
  }
  [[nodiscard]] Outcome attempt(const std::string& options = "--instruments 2") const {
    return Process(command(options)).wait();
  }
  [[nodiscard]] Outcome regroup(const std::string& table) const {
    write_file(out / "notes.csv", table);
    Arguments all = command();
    all.insert(all.end(), {"--groups", out / "notes.csv"});
    return Process(all).wait();
  }

  [[nodiscard]] nlohmann::json summary() const {
    return nlohmann::json::parse(contents_of(out / "summary.json"));
  }
  [[nodiscard]] cli::AudioFile stem(int number) const {
    return cli::read_audio(out / ("instrument" + std::to_string(number) + ".wav"));
  }
  [[nodiscard]] float gap_to_mix() const {
    return (stem(1).sound.samples + stem(2).sound.samples - cli::read_audio(input).sound.samples)
        .cwiseAbs()
        .maxCoeff();
  }

  Scratch scratch;
  fs::path input = scratch / "<b>duo";
  fs::path out = scratch / "out";
};

TEST_CASE("stems keep the rate, channels and depth of WAV, FLAC and Ogg, and sum to them") {
  const int format = GENERATE(as<int>{}, wav16, flac24, vorbis);
  const Studio studio(format);
  REQUIRE(studio.attempt().status == 0);
  const cli::AudioFile melody = studio.stem(1);
  CHECK(melody.sound.rate == Studio::rate);
  REQUIRE(melody.sound.channels() == 2);
  CHECK(melody.bits == cli::read_audio(studio.input).bits);
  CHECK(si_sdr(melody.sound.samples.col(1), blown_melody().play(Studio::rate)) > 12);
  CHECK(studio.gap_to_mix() <= (format == vorbis ? 1e-6 : 0));
}

TEST_CASE("a stem above full scale is written as floats, not clipped") {
  const Studio studio;
  // A limiter has flattened the mix, so the melody alone would peak higher.
  const Matrix<float> loud =
      8 * blown_melody().play(Studio::rate) + plucked_bass().play(Studio::rate);
  studio.record(loud.cwiseMin(1).cwiseMax(-1));
  const Outcome outcome = studio.attempt();
  REQUIRE(outcome.status == 0);
  CHECK_THAT(outcome.out, Catch::Matchers::ContainsSubstring("of full scale"));
  CHECK(studio.summary().at("stem_format") == "float32");
  CHECK(studio.stem(1).sound.peak() > 1);
  CHECK(studio.gap_to_mix() < 1e-6);
}

TEST_CASE("separate writes a summary, and a report that plays the stems") {
  const Studio studio;
  REQUIRE(studio.attempt().status == 0);
  const nlohmann::json summary = studio.summary();
  CHECK(summary.at("rank") == 5);
  CHECK(summary.at("stems").at(0).at("notes") == nlohmann::json{"C5", "D5", "E5"});
  for (const char* key : {"relative_error", "iterations", "solve_seconds"})
    CHECK(summary.at(key).get<double>() > 0);
  CHECK(summary.at("settings").at("instruments") == 2);
  CHECK(load(studio.out / "activations.npy").shape()[0] == 5);
  const std::string page = contents_of(studio.out / "report.html");
  for (const char* part : {"src=\"instrument2.wav\"", "media-src", "C#3", "&#60;b&#62;duo"})
    CHECK(page.contains(part));

  REQUIRE(studio.attempt("--instruments 1 --rank 3 --no-report").status == 0);
  CHECK(studio.summary().at("rank") == 3);
  CHECK_FALSE(fs::exists(studio.out / "instrument2.wav"));
  CHECK_FALSE(fs::exists(studio.out / "report.html"));
}

TEST_CASE("notes can be regrouped by editing notes.csv where it lies") {
  const Studio studio;
  REQUIRE(studio.attempt().status == 0);
  const std::string spectra = contents_of(studio.out / "spectra.npy");
  std::string table = contents_of(studio.out / "notes.csv");
  table.replace(table.find("D5,1"), 4, "D5,2");
  REQUIRE(studio.regroup(table).status == 0);
  CHECK(contents_of(studio.out / "spectra.npy") == spectra);
  const Matrix<float> melody = studio.stem(1).sound.samples;
  CHECK(melody.middleRows(5000, 2000).norm() < 0.01 * melody.middleRows(1000, 2000).norm());

  REQUIRE(studio.regroup("note,instrument\nC#3,1\nD#3,1\nC5,1\nD5,1\nE5,1\n").status == 0);
  CHECK(studio.stem(2).sound.peak() == 0);
  REQUIRE(studio.regroup("note,instrument\nC#3,1\nD#3,\nC5,2\n").status == 0);
  CHECK(studio.summary().at("stems").at(0).at("notes") == nlohmann::json{"C#3", "D#3"});

  REQUIRE(studio.regroup("note,instrument,remark\nC#3,1,\nD#3,,both play\nC5,2,\n").status == 0);
  table = contents_of(studio.out / "notes.csv");
  CHECK(table.contains("\nD#3,,1,"));
  CHECK(table.contains(",both play\nC5,2,2,"));

  check_failure(studio.regroup("note,instrument\nC5,3\n"), 2, "line 2");
  check_failure(studio.regroup("note,instrument\nC5,1\nC5,2\n"), 2, "twice");
  check_failure(studio.regroup("note,instrument\nF6,1\n"), 2, "no such note");
  check_failure(studio.regroup("note,group\nC5,1\n"), 2, "instrument");
}

TEST_CASE("a chain of Ogg streams is refused") {
  const Studio studio(vorbis);
  const std::string first = contents_of(studio.input);
  studio.record(blown_melody().play(Studio::rate), vorbis);
  write_file(studio.input, first + contents_of(studio.input));
  check_failure(studio.attempt(), 2, "several Ogg streams");
}

TEST_CASE("an ID3v1 tag after the sound is passed over") {
  const Studio studio(GENERATE(as<int>{}, wav16, flac24, vorbis));
  const Matrix<float> untagged = cli::read_audio(studio.input).sound.samples;
  write_file(studio.input, contents_of(studio.input) + "TAGDuo" + std::string(122, '\0'));
  const Matrix<float> tagged = cli::read_audio(studio.input).sound.samples;
  REQUIRE(tagged.rows() == untagged.rows());
  CHECK((tagged == untagged));
}

TEST_CASE("a WAV whose sizes were never written is not called empty") {
  const Studio studio;
  std::string bytes = contents_of(studio.input);
  bytes.replace(4, 4, {GENERATE('\0', '\x24'), 0, 0, 0});
  bytes.replace(bytes.find("data") + 4, 4, 4, '\0');
  write_file(studio.input, bytes);
  check_failure(studio.attempt(), 2, "never finalised");
  studio.record(Matrix<float>(0, 1));
  check_failure(studio.attempt(), 2, "holds no samples");
}

TEST_CASE("steady noise gets a warning, and music does not") {
  const Studio studio;
  REQUIRE(studio.attempt().status == 0);
  CHECK(studio.summary().at("warnings").empty());
  Random random(1);
  Matrix<float> noise(Studio::rate, 1);
  for (float& sample : noise.reshaped()) sample = static_cast<float>(0.1 * random.normal());
  studio.record(noise);
  CHECK_THAT(studio.attempt().out, Catch::Matchers::ContainsSubstring("as in noise"));
}

TEST_CASE("truncated audio is refused") {
  const Studio studio(GENERATE(as<int>{}, wav16, flac24, vorbis), 4);
  fs::resize_file(studio.input, fs::file_size(studio.input) * 9 / 10);
  check_failure(studio.attempt(), 2, "truncated");
}

TEST_CASE("audio that cannot be separated leaves no output") {
  const Studio studio;
  check_failure(studio.attempt("--instruments 9"), 2, "from 1 to 8");
  studio.record(Matrix<float>::Zero(4000, 1));
  check_failure(studio.attempt(), 2, "silent");
  studio.record(Matrix<float>::Constant(4000, 1, std::nanf("")), SF_FORMAT_WAV | SF_FORMAT_FLOAT);
  check_failure(studio.attempt(), 2, "NaN");
  studio.record(Matrix<float>::Constant(100, 1, 0.5));
  check_failure(studio.attempt(), 2, "shorter than one window");
  write_file(studio.input, "no sound, only some words");
  check_failure(studio.attempt(), 2, "WAV, FLAC or Ogg");
  CHECK_FALSE(fs::exists(studio.out));
}

TEST_CASE("a stem that does not fit on the disk leaves no output") {
  const Studio studio;
  Process process(studio.command(), [] {
    const rlimit small{20'000, 20'000};
    setrlimit(RLIMIT_FSIZE, &small);
  });
  check_failure(process.wait(), 1, "instrument1.wav");
  CHECK_FALSE(fs::exists(studio.out));
}

TEST_CASE("Ctrl-C leaves whole stems") {
  const Studio studio(wav16, 20);
  Process process(studio.command());
  Process::await(studio.out);
  process.send(SIGINT);
  // On a busy machine, the signal may come once the notes are found.
  const Outcome outcome = process.wait();
  CHECK(outcome.status == (studio.summary().at("stop_reason") == "cancelled" ? 1 : 0));
  CHECK(studio.gap_to_mix() == 0);
}

TEST_CASE("the shared recordings are separated", "[data]") {
  const auto [name, count, least_gain] =
      GENERATE(std::tuple{"flute_guitar", 2, 14}, std::tuple{"rendered_duo", 2, 10},
               std::tuple{"rendered_trio", 3, 10});
  const char* folder = std::getenv("BTD_DATA_DIR");
  REQUIRE(folder != nullptr);
  const std::string prefix = fs::path(folder) / "audio" / name;
  Studio studio;
  studio.input = prefix + "_mix.wav";
  REQUIRE(studio.attempt("--instruments " + std::to_string(count)).status == 0);

  const Matrix<float> mix = cli::read_audio(studio.input).sound.samples;
  Matrix<double> gains(count, count);
  for (int k = 0; k < count; ++k) {
    const auto truth = cli::read_audio(prefix + "_stem" + std::to_string(k + 1) + ".wav").sound;
    for (int j = 0; j < count; ++j)
      gains(k, j) =
          si_sdr(studio.stem(j + 1).sound.samples, truth.samples) - si_sdr(mix, truth.samples);
  }
  std::vector<int> order(count);
  std::ranges::iota(order, 0);
  double best = 0;
  do {
    best = std::max(best, gains(Eigen::indexing::all, order).diagonal().mean());
  } while (std::ranges::next_permutation(order).found);
  CHECK(best >= least_gain);
}

}  // namespace
}  // namespace btd::test
