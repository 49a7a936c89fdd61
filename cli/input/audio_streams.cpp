#include "input/audio_streams.hpp"

#include <cstdio>
#include <istream>
#include <ostream>

namespace btd::cli {
namespace {

sf_count_t move_to(std::istream& in, sf_count_t offset, std::ios::seekdir origin) {
  in.clear();  // Reading up to the end is no failure here.
  return in.seekg(offset, origin).tellg();
}

sf_count_t move_to(std::ostream& out, sf_count_t offset, std::ios::seekdir origin) {
  return out.seekp(offset, origin).tellp();
}

template <class Stream>
sf_count_t seek_in_audio(sf_count_t offset, int whence, void* stream) {
  std::ios::seekdir origin = std::ios::beg;
  if (whence == SEEK_CUR) origin = std::ios::cur;
  if (whence == SEEK_END) origin = std::ios::end;
  return move_to(*static_cast<Stream*>(stream), offset, origin);
}

template <class Stream>
sf_count_t audio_position(void* stream) {
  return seek_in_audio<Stream>(0, SEEK_CUR, stream);
}

template <class Stream>
sf_count_t audio_bytes(void* stream) {
  const sf_count_t position = audio_position<Stream>(stream);
  const sf_count_t size = seek_in_audio<Stream>(0, SEEK_END, stream);
  seek_in_audio<Stream>(position, SEEK_SET, stream);
  return size;
}

sf_count_t take_audio(void* bytes, sf_count_t count, void* stream) {
  return static_cast<std::istream*>(stream)->read(static_cast<char*>(bytes), count).gcount();
}

sf_count_t append_audio(const void* bytes, sf_count_t count, void* stream) {
  return static_cast<std::ostream*>(stream)->write(static_cast<const char*>(bytes), count) ? count
                                                                                           : 0;
}

}  // namespace

SNDFILE* open_audio_stream(std::istream& in, SF_INFO& info) {
  SF_VIRTUAL_IO calls{audio_bytes<std::istream>, seek_in_audio<std::istream>, take_audio, nullptr,
                      audio_position<std::istream>};
  return sf_open_virtual(&calls, SFM_READ, &info, &in);
}

SNDFILE* create_audio_stream(std::ostream& out, SF_INFO& info) {
  SF_VIRTUAL_IO calls{audio_bytes<std::ostream>, seek_in_audio<std::ostream>, nullptr, append_audio,
                      audio_position<std::ostream>};
  return sf_open_virtual(&calls, SFM_WRITE, &info, &out);
}

}  // namespace btd::cli
