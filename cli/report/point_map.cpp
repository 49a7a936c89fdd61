#include "report/point_map.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "btd/core/shape.hpp"
#include "report/bitmap.hpp"
#include "report/heat_map.hpp"

namespace btd::cli::report {

PointMap::PointMap(std::span<const double> x, std::span<const double> y, Size bounds) {
  across_.include(x);
  up_.include(y);
  const auto extent = [](const Range& range) { return range.high - range.low; };
  const double longest = std::max({extent(across_), extent(up_), 1e-6 * std::abs(across_.high),
                                   1e-6 * std::abs(up_.high), 1e-100});
  // About the spacing of the points, if they fill half of their rectangle.
  const double radius =
      0.6 * std::sqrt(std::max(extent(across_) * extent(up_), longest * longest / 100) /
                      static_cast<double>(x.size()));
  for (Range* const range : {&across_, &up_}) {
    const double border = std::max(radius, (longest / 5 - extent(*range)) / 2);
    *range = {range->low - border, range->high + border};
  }
  const double scale = std::min(bounds.width / extent(across_), bounds.height / extent(up_));
  area_ = {std::ceil(scale * extent(across_)), std::ceil(scale * extent(up_))};
  width_ = static_cast<std::size_t>(area_.width);
  owners_.assign(width_ * static_cast<std::size_t>(area_.height), -1);

  const double reach = std::max(radius * scale, 0.75);
  std::vector<double> distances(owners_.size(), reach * reach);
  for (std::size_t k = 0; k < x.size(); ++k) {
    const double right = (x[k] - across_.low) * scale - 0.5;
    const double down = (up_.high - y[k]) * scale - 0.5;
    for (auto row = std::lround(std::max(down - reach, 0.0));
         row <= std::lround(std::min(down + reach, area_.height - 1)); ++row) {
      for (auto column = std::lround(std::max(right - reach, 0.0));
           column <= std::lround(std::min(right + reach, area_.width - 1)); ++column) {
        const double distance = detail::square(static_cast<double>(row) - down) +
                                detail::square(static_cast<double>(column) - right);
        const std::size_t pixel = row * width_ + column;
        if (distance >= distances[pixel]) continue;
        distances[pixel] = distance;
        owners_[pixel] = static_cast<std::ptrdiff_t>(k);
      }
    }
  }
}

Markup PointMap::values(std::span<const float> of_points) const {
  Grid grid(owners_.size() / width_, width_);
  std::ranges::transform(owners_, grid.values.begin(), [&](std::ptrdiff_t owner) {
    return owner >= 0 ? of_points[owner] : std::numeric_limits<double>::quiet_NaN();
  });
  return heat_map(grid, area_, Axis::exact(across_, false, "x"), Axis::exact(up_, false, "y"),
                  area_);
}

Markup PointMap::categories(std::span<const std::ptrdiff_t> of_points,
                            std::span<const Series> key) const {
  Palette palette{};
  palette[blank_level] = {255, 255, 255};
  for (std::size_t k = 0; k < std::min(key.size(), palette.size() - 1); ++k) {
    for (std::size_t channel = 0; channel < 3; ++channel)
      palette[k][channel] = static_cast<std::uint8_t>(
          std::stoi(std::string(key[k].colour().substr(1 + 2 * channel, 2)), nullptr, 16));
  }
  std::vector<std::uint8_t> pixels(owners_.size());
  std::ranges::transform(owners_, pixels.begin(), [&](std::ptrdiff_t owner) {
    return owner >= 0 && of_points[owner] >= 0 ? static_cast<std::uint8_t>(of_points[owner])
                                               : blank_level;
  });
  return Frame(area_, Axis::exact(across_, false, "x"), Axis::exact(up_, false, "y"))
      .with_key(key)
      .draw(bitmap_image(pixels, width_, palette, 0, area_), "Map of the labels");
}

}  // namespace btd::cli::report
