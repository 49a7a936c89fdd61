#include "report/markup.hpp"

#include "text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

namespace btd::cli::report {
namespace {

/// The bytes of the first character. 0 if they are not UTF-8, as a name from a workbook or a path
/// may not be, or spell what XML forbids: a surrogate, U+FFFE or U+FFFF.
std::size_t xml_character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return 1;
  if (length == 1 || length > std::min<std::size_t>(text.size(), 4)) return 0;
  unsigned code = lead & (0x7FU >> length);
  for (const unsigned char byte : text.substr(1, length - 1)) {
    if (std::countl_one(byte) != 1) return 0;
    code = code << 6U | (byte & 0x3FU);
  }
  constexpr std::array least_code{0x80U, 0x800U, 0x10000U};
  const bool allowed =
      code < 0xD800 || (0xE000 <= code && code < 0xFFFE) || (0x10000 <= code && code <= 0x10FFFF);
  return allowed && code >= least_code[length - 2] ? length : 0;
}

}  // namespace

Attribute::Attribute(std::string_view key, double pixels) : name(key), value(coordinate(pixels)) {}

Markup Markup::trusted(std::string source) {
  Markup markup;
  markup.source_ = std::move(source);
  return markup;
}

Markup& Markup::operator+=(const Markup& more) {
  source_ += more.source_;
  return *this;
}

Markup text(std::string_view plain) {
  constexpr std::string_view special = "&<>\"'";
  std::string escaped;
  while (!plain.empty()) {
    const std::size_t length = xml_character_length(plain);
    const char first = plain.front();
    if (length == 0) {
      escaped += "\uFFFD";
    } else if (static_cast<unsigned char>(first) < ' ') {
      escaped += ' ';  // XML forbids most control characters.
    } else if (!special.contains(first)) {
      escaped += plain.substr(0, length);
    } else {
      escaped.append("&#").append(std::to_string(int{first})).append(";");
    }
    plain.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return Markup::trusted(std::move(escaped));
}

Markup element(std::string_view tag, std::initializer_list<Attribute> attributes,
               const Markup& content) {
  std::string source = "<";
  source += tag;
  for (const auto& [name, value] : attributes) {
    source.append(" ").append(name).append("=\"").append(text(value).source()).append("\"");
  }
  source.append(">").append(content.source()).append("</").append(tag).append(">");
  return Markup::trusted(std::move(source));
}

std::string coordinate(double pixels) { return significant(std::round(pixels * 10) / 10, 6); }

}  // namespace btd::cli::report
