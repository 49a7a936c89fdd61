#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

namespace btd::cli::report {

/// Red, green and blue.
using Colour = std::array<std::uint8_t, 3>;
using Palette = std::array<Colour, 256>;

/// A `data:` address holding an image of `width` columns. `pixels` index the palette, row by row
/// from the top. The format is BMP, which every browser shows and which needs no compressor.
std::string bitmap_address(std::span<const std::uint8_t> pixels, std::size_t width,
                           const Palette& palette);

}  // namespace btd::cli::report
