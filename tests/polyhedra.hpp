#pragma once

#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

// Projection on a union of small polyhedra by trying every face: slow, and plainly right.
namespace btd::test {

using Point = std::vector<double>;

inline double dot(const Point& a, const Point& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// a + scale b
inline Point plus(Point a, double scale, const Point& b) {
  for (std::size_t k = 0; k < a.size(); ++k) a[k] += scale * b[k];
  return a;
}

inline double distance(const Point& a, const Point& b) {
  const Point gap = plus(a, -1, b);
  return std::sqrt(dot(gap, gap));
}

/// normal . x <= value, or = value.
struct Plane {
  Point normal;
  double value = 0;
};

struct Polyhedron {
  std::vector<Plane> inequalities = {};
  std::vector<Plane> equalities = {};

  [[nodiscard]] bool contains(const Point& x) const {
    bool inside = true;
    for (const Plane& plane : inequalities)
      inside = inside && dot(plane.normal, x) <= plane.value + 1e-12;
    for (const Plane& plane : equalities)
      inside = inside && std::abs(dot(plane.normal, x) - plane.value) <= 1e-12;
    return inside;
  }
};

inline Point onto_planes(Point x, const std::vector<Plane>& planes) {
  std::vector<Point> directions;
  for (const Plane& plane : planes) {
    Point direction = plane.normal;
    for (const Point& earlier : directions) {
      direction = plus(direction, -dot(direction, earlier) / dot(earlier, earlier), earlier);
    }
    if (dot(direction, direction) < 1e-20) continue;
    x = plus(x, (plane.value - dot(plane.normal, x)) / dot(plane.normal, direction), direction);
    directions.push_back(direction);
  }
  return x;
}

inline double distance_to(const std::vector<Polyhedron>& pieces, const Point& y) {
  double least = std::numeric_limits<double>::infinity();
  for (const Polyhedron& piece : pieces) {
    for (unsigned active = 0; active < 1U << piece.inequalities.size(); ++active) {
      if (std::popcount(active) > std::ssize(y)) continue;
      std::vector<Plane> planes = piece.equalities;
      for (std::size_t k = 0; k < piece.inequalities.size(); ++k) {
        if (((active >> k) & 1U) != 0) planes.push_back(piece.inequalities[k]);
      }
      const Point x = onto_planes(y, planes);
      if (piece.contains(x)) least = std::min(least, distance(x, y));
    }
  }
  return least;
}

}  // namespace btd::test
