#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace btd::cli::report {

struct Attribute {
  Attribute(std::string_view key, std::string_view text) : name(key), value(text) {}
  /// A length or position in pixels.
  Attribute(std::string_view key, double pixels);

  std::string_view name;
  std::string value;
};

/// A piece of HTML or SVG. Strings enter it only through escaping or through `trusted`, so that a
/// user's text cannot turn into markup by oversight.
class Markup {
 public:
  Markup() = default;

  static Markup trusted(std::string source);

  Markup& operator+=(const Markup& more);
  friend Markup operator+(Markup first, const Markup& second) { return first += second; }

  [[nodiscard]] const std::string& source() const { return source_; }

 private:
  std::string source_;
};

Markup text(std::string_view plain);

Markup element(std::string_view tag, std::initializer_list<Attribute> attributes,
               const Markup& content = {});

/// A position to a tenth of a pixel, which is as fine as a screen shows and keeps pages small.
std::string coordinate(double pixels);

}  // namespace btd::cli::report
