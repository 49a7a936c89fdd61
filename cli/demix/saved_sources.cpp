#include "demix/saved_sources.hpp"

#include <nlohmann/json.hpp>

#include "btd/io/reading.hpp"
#include "demix/settings.hpp"
#include "parsing.hpp"

namespace btd::cli {
namespace {

constexpr int sources_format = 1;

void require_intact(bool holds, const char* part) {
  if (!holds) detail::refuse("it is damaged: its ", part, " do not fit together");
}

/// An infinite end is null.
Bounds bounds_from(const nlohmann::json& ends) {
  Bounds bounds;
  if (!ends.at(0).is_null()) bounds.lower = ends.at(0);
  if (!ends.at(1).is_null()) bounds.upper = ends.at(1);
  require_intact(bounds.lower <= bounds.upper, "bounds");
  return bounds;
}

void copy_numbers(const nlohmann::json& list, double* to, Index count, Bounds allowed) {
  require_intact(std::ssize(list) == count, "sizes");
  for (const double value : list)
    require_intact(allowed.contains({value, *to++ = value}), "values");
}

SavedSources parse_sources(const nlohmann::json& json) {
  if (const double format = json.at("format_version"); format != sources_format)
    detail::refuse("it has format ", format, ", and this btd reads format ", sources_format,
                   "; use a newer btd");
  SavedSources saved{
      {row_named(method_names, json.at("method").get<std::string>(), "its method").value,
       {{}, json.at("joint")},
       {},
       {}},
      {},
      {}};
  demix::DensityLayout& layout = saved.sources.layout;
  require_intact(json.at("points").is_number_integer(), "grids");
  const Index points = json.at("points");
  for (const auto& feature : json.at("features")) {
    saved.features.push_back(feature.at("name"));
    layout.grids.push_back({feature.at("log_scale"), feature.at("bandwidth"), feature.at("first"),
                            feature.at("step"), points, bounds_from(feature.at("bounds")),
                            bounds_from(feature.at("window"))});
    require_intact(layout.grids.back().step > 0 && layout.grids.back().bandwidth > 0, "grids");
  }
  const auto& sources = json.at("sources");
  const Index size = layout.features();
  require_intact(size > 0 && size <= demix::max_features && points >= 2 && points <= 1024 &&
                     (!layout.joint || size <= 3) && !sources.empty(),
                 "grids");
  for (const auto& source : sources)
    require_intact(std::ssize(source.at("density")) == layout.cells(), "sizes");
  saved.sources.sharp_densities = saved.sources.densities = layout.zeros(std::ssize(sources));
  for (const auto& source : sources) {
    const Index offset = std::ssize(saved.names) * layout.cells();
    saved.names.push_back(source.at("name"));
    copy_numbers(source.at("density"), saved.sources.densities.data() + offset, layout.cells(),
                 {0, 1.001});
    copy_numbers(source.at("sharp_density"), saved.sources.sharp_densities.data() + offset,
                 layout.cells(), {0, 1.001});
    if (!sources.front().contains("correlations")) continue;
    copy_numbers(source.at("correlations"),
                 saved.sources.correlations.emplace_back(size, size).data(), size * size, {-1, 1});
  }
  return saved;
}

}  // namespace

void write_saved_sources(std::ostream& out, const SavedSources& saved) {
  const demix::Sources& sources = saved.sources;
  const demix::DensityLayout& layout = sources.layout;
  nlohmann::ordered_json json{{"format_version", sources_format},
                              {"method", name_in(method_names, sources.method)},
                              {"joint", layout.joint},
                              {"points", layout.points()}};
  for (Index f = 0; f < layout.features(); ++f) {
    const demix::FeatureGrid& grid = layout.grids[f];
    json["features"].push_back({{"name", saved.features[f]},
                                {"log_scale", grid.log_scale},
                                {"bandwidth", grid.bandwidth},
                                {"first", grid.first},
                                {"step", grid.step},
                                {"bounds", {grid.bounds.lower, grid.bounds.upper}},
                                {"window", {grid.window.lower, grid.window.upper}}});
  }
  const auto list = [](const double* first, Index count) {
    return std::vector(first, first + count);
  };
  for (Index r = 0; r < sources.rank(); ++r) {
    auto& source = json["sources"].emplace_back();
    source["name"] = saved.names[r];
    source["density"] = list(sources.densities.data() + r * layout.cells(), layout.cells());
    source["sharp_density"] =
        list(sources.sharp_densities.data() + r * layout.cells(), layout.cells());
    if (!sources.correlations.empty())
      source["correlations"] = list(sources.correlations[r].data(), sources.correlations[r].size());
  }
  out << json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) << '\n';
}

SavedSources read_saved_sources(const std::filesystem::path& path) {
  return detail::read_file(path, [](std::istream& in) {
    try {
      // ordered_json copies as it grows, by a recursion that deep nesting would overflow.
      return parse_sources(nlohmann::json::parse(in));
    } catch (const nlohmann::json::exception& cause) {
      detail::refuse("it is not the sources of a run of btd demix: ", cause.what());
    }
  });
}

}  // namespace btd::cli
