#include "input/audio_file.hpp"

#include <sndfile.h>

#include <array>
#include <cstdio>
#include <iterator>
#include <memory>
#include <sstream>
#include <vector>

#include "btd/io/reading.hpp"
#include "input/audio_streams.hpp"

namespace btd::cli {
namespace {

struct CloseAudio {
  void operator()(SNDFILE* file) const { sf_close(file); }
};
using AudioHandle = std::unique_ptr<SNDFILE, CloseAudio>;

/// A row for each instant, as files hold them.
template <class Sample>
using Interleaved = Eigen::Matrix<Sample, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr Index audio_block = 1 << 16;

std::optional<int> exact_bits(int format) {
  switch (format & SF_FORMAT_SUBMASK) {
    case SF_FORMAT_PCM_U8:
    case SF_FORMAT_PCM_S8:
    case SF_FORMAT_PCM_16:
      return 16;
    case SF_FORMAT_PCM_24:
      return 24;
    default:
      return std::nullopt;
  }
}

/// libsndfile reads what is left of a WAV, AIFF or Ogg file, and tells of the loss only in its log.
bool logs_lost_audio(SNDFILE* file) {
  // A program that writes to a pipe cannot know the size, and claims at least this.
  constexpr long long unknown_size = 0x7FFF0000;
  std::array<char, 16384> log{};
  sf_command(file, SFC_GET_LOG_INFO, log.data(), log.size());
  std::istringstream lines(log.data());
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string chunk;
    char colon = 0;
    long long claimed = 0;
    words >> chunk >> colon >> claimed;
    const auto says = [&](const char* phrase) { return line.contains(phrase); };
    if ((chunk == "data" || chunk == "SSND") && says("should be") && claimed < unknown_size)
      return true;
    // Long tags can fill the log before the data's line. A few bytes too many are a writer's slip.
    long long whole_size = 0;
    long long present = 0;
    std::istringstream(line.substr(line.find(':') + 1)) >> whole_size >> chunk >> chunk >> present;
    if ((says("RIFF :") || says("Riff size")) && says("should be") && whole_size < unknown_size &&
        whole_size > present + 4096)
      return true;
    if (says("lacks an end-of-stream") || (says("PCM end") && says("unknown"))) return true;
  }
  return false;
}

/// The pages of an Ogg file, and nothing for any other. Some taggers append an ID3v1 tag, which
/// hides the last page, and so the length, from libsndfile.
std::string ogg_pages(const std::filesystem::path& path) {
  constexpr std::size_t tag_size = 128;
  std::ifstream in = detail::open_file(path);
  std::string bytes(4, '\0');
  if (!in.read(bytes.data(), 4) || bytes != "OggS") return "";
  bytes.append(std::istreambuf_iterator<char>(in), {});
  if (bytes.size() > tag_size && bytes.compare(bytes.size() - tag_size, 3, "TAG") == 0)
    bytes.resize(bytes.size() - tag_size);
  return bytes;
}

/// A recorder writes the sizes last, so one that was cut off leaves sound after a size of 0.
bool is_unfinalised_wav(const std::filesystem::path& path) {
  constexpr std::string_view no_data("data\0\0\0\0", 8);
  std::string start(1 << 16, '\0');
  start.resize(detail::open_file(path).read(start.data(), std::ssize(start)).gcount());
  const std::size_t chunk = start.find(no_data);
  return start.starts_with("RIFF") && chunk != std::string::npos && start.size() > chunk + 1024;
}

AudioFile decode_audio(const std::filesystem::path& path) {
  std::istringstream ogg(ogg_pages(path));
  // libsndfile would read only the first of several streams. Each opens with such a page.
  if (ogg.view().find(std::string_view("OggS\0\2", 6), 1) != std::string_view::npos)
    detail::refuse("it chains several Ogg streams; save it as one");
  SF_INFO info{};
  // libsndfile would take the name "-" for standard input.
  const AudioHandle file(ogg.view().empty()
                             ? sf_open(std::filesystem::absolute(path).c_str(), SFM_READ, &info)
                             : open_audio_stream(ogg, info));
  if (!file) detail::refuse("it is not a whole WAV, FLAC or Ogg file: ", sf_strerror(nullptr));
  const Index claimed = info.frames == SF_COUNT_MAX ? 0 : info.frames;
  demix::Sound::require_size(claimed, info.channels, info.samplerate);

  if (info.frames == 0 && is_unfinalised_wav(path)) {
    detail::refuse(
        "its header was never finalised, and gives its sound no length; "
        "repair it in an audio editor");
  }

  std::vector<float> samples;
  samples.reserve(claimed * info.channels);
  std::vector<float> block(audio_block * info.channels);
  Index length = 0;
  while (const Index count = sf_readf_float(file.get(), block.data(), audio_block)) {
    length += count;
    demix::Sound::require_size(length, info.channels, info.samplerate);
    samples.insert(samples.end(), block.begin(), block.begin() + count * info.channels);
  }
  if (length < claimed || sf_error(file.get()) != SF_ERR_NO_ERROR || logs_lost_audio(file.get()))
    detail::refuse("it is truncated or damaged, and ends after ", length, " samples");
  return {{Eigen::Map<Interleaved<float>>(samples.data(), length, info.channels),
           static_cast<double>(info.samplerate)},
          exact_bits(info.format)};
}

}  // namespace

AudioFile read_audio(const std::filesystem::path& path) {
  return detail::naming_file(path, [&] { return decode_audio(path); });
}

void write_wav(std::ostream& out, const demix::Sound& sound, std::optional<int> bits) {
  const int integers = bits == 16 ? SF_FORMAT_PCM_16 : SF_FORMAT_PCM_24;
  SF_INFO info{};
  info.samplerate = static_cast<int>(sound.rate);
  info.channels = static_cast<int>(sound.channels());
  info.format = SF_FORMAT_WAV | (bits ? integers : SF_FORMAT_FLOAT);
  const AudioHandle file(create_audio_stream(out, info));
  if (!file) {
    out.setstate(std::ios::failbit);
    return;
  }
  // The peak chunk holds the time of day, so that no two runs would write the same bytes.
  sf_command(file.get(), SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);
  for (Index first = 0; first < sound.length() && out; first += audio_block) {
    const Interleaved<float> block =
        sound.samples.middleRows(first, std::min(audio_block, sound.length() - first));
    if (bits) {
      // libsndfile's own conversion scales by 2^(bits - 1) - 1, which would spoil the exact sum.
      const Interleaved<int> scaled = (block * 0x1p31F).cast<int>();
      sf_writef_int(file.get(), scaled.data(), scaled.rows());
    } else {
      sf_writef_float(file.get(), block.data(), block.rows());
    }
  }
}

}  // namespace btd::cli
