#pragma once

// The types of entry that a .npy file may hold, and how each becomes float or double.

#include <Eigen/Core>
#include <array>
#include <cstdint>
#include <string>
#include <variant>

#include "btd/core/data_ref.hpp"
#include "btd/io/loaded_tensor.hpp"
#include "btd/io/npy_header.hpp"
#include "btd/kernels/decode.hpp"

namespace btd::detail::npy {

/// NumPy's bool: a byte that is true unless it is zero.
struct Bool {
  std::uint8_t byte;
  explicit operator double() const { return byte != 0 ? 1 : 0; }
};

struct EntryType {
  char kind;
  Index bytes;

  /// To float for float32, and else to double. It has yet to be pointed at the entries.
  std::variant<Decoder<float>, Decoder<double>> decoder;

  /// The entries are what the decoder would make of them.
  bool is_verbatim;
};

template <class Stored, bool Swapped>
constexpr EntryType stored_as(char kind) {
  using S = std::conditional_t<std::same_as<Stored, float>, float, double>;
  constexpr bool swaps = Swapped && sizeof(Stored) > 1;
  return {kind, sizeof(Stored), Decoder<S>{nullptr, &kernels::decode<Stored, swaps, S>},
          std::same_as<Stored, S> && !swaps};
}

template <bool Swapped>
inline constexpr std::array entry_types{
    stored_as<Bool, Swapped>('b'),          stored_as<std::int8_t, Swapped>('i'),
    stored_as<std::int16_t, Swapped>('i'),  stored_as<std::int32_t, Swapped>('i'),
    stored_as<std::int64_t, Swapped>('i'),  stored_as<std::uint8_t, Swapped>('u'),
    stored_as<std::uint16_t, Swapped>('u'), stored_as<std::uint32_t, Swapped>('u'),
    stored_as<std::uint64_t, Swapped>('u'), stored_as<Eigen::half, Swapped>('f'),
    stored_as<float, Swapped>('f'),         stored_as<double, Swapped>('f'),
    stored_as<long double, Swapped>('f')};

inline std::string_view describe_unreadable(char kind) {
  switch (kind) {
    case 'c':
      return "complex numbers";
    case 'O':
      return "Python objects";
    case 'S':
    case 'U':
      return "text";
    case 'M':
    case 'm':
      return "dates or times";
    default:
      return "entries of an unknown type";
  }
}

/// The header's type, once it is certain that a file of this many bytes holds all the entries.
inline const EntryType& checked_type(const Header& header, Index file_bytes) {
  const bool swapped = header.type.starts_with(native_byte_order == '<' ? '>' : '<');
  const std::string code = header.type.substr(header.type.find_first_of("<>|=") == 0 ? 1 : 0);
  for (const EntryType& type : swapped ? entry_types<true> : entry_types<false>) {
    if (code != type.kind + std::to_string(type.bytes)) continue;
    const Index needed = checked_count(header.shape) * type.bytes;
    if (needed <= file_bytes - header.bytes) return type;
    refuse("it is truncated: the shape ", header.shape, " needs ", needed,
           " bytes of data, but there are ", file_bytes - header.bytes);
  }
  refuse("it holds ", describe_unreadable(code[0]), " (", header.type.substr(0, 16),
         "); only bool, integer and real floating-point entries can be read");
}

}  // namespace btd::detail::npy
