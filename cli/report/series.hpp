#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace btd::cli::report {

/// Colours that tell series apart. Plots that overlay series take no more than this many.
inline constexpr std::array<std::string_view, 10> series_colours{
    "#1f6fb5", "#e58a1f", "#1a9a74", "#c8443c", "#8462b8",
    "#58b6e0", "#8a5d3b", "#dd7fb4", "#a3a626", "#5c6670"};

/// Values at positions 0, 1, 2, ...
struct Series {
  std::string name;
  std::size_t colour_index = 0;
  std::vector<double> values;

  [[nodiscard]] std::string_view colour() const {
    return series_colours[colour_index % series_colours.size()];
  }
};

}  // namespace btd::cli::report
