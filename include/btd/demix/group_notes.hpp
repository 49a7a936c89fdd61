#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "btd/core/random.hpp"
#include "btd/demix/detail.hpp"
#include "btd/demix/note_affinity.hpp"
#include "btd/demix/separation.hpp"

namespace btd::demix {
namespace detail {

/// Seeks the groups with the most sum of w_i w_j A[i, j] over the pairs within them, for the notes'
/// weights w and affinities A.
class NoteGrouper {
 public:
  using Labels = std::vector<Index>;

  NoteGrouper(const Matrix<double>& affinities, const Notes& notes,
              const SeparationOptions& options)
      : notes_(&notes),
        options_(&options),
        weights_(grouping_weights(notes)),
        pulls_(weights_.asDiagonal() * affinities),
        assigned_(notes.pitches.size()) {
    std::vector<std::string> names;
    for (Index r = 0; r < notes.size(); ++r) {
      const auto found = options.assigned.find(names.emplace_back(notes.name(r)));
      if (found == options.assigned.end()) {
        free_.push_back(r);
      } else {
        at(assigned_, r) = found->second;
      }
    }
    for (const auto& [name, instrument] : options.assigned) {
      if (std::find(names.begin(), names.end(), name) == names.end())
        refuse("note '", name,
               "' is assigned, but this sound has no such note; they are spelled as in "
               "C#4, and change with the rank");
    }
  }

  [[nodiscard]] NoteGroups group() const {
    Random random(options_->seed);
    Labels best;
    double best_score = -std::numeric_limits<double>::infinity();
    for (int start = 0; start < 100; ++start) {
      Labels labels = random_labels(random);
      for (int sweep = 0; sweep < 100 && improve(labels);) ++sweep;
      if (const double reached = score(labels); reached > best_score) {
        best_score = reached;
        best = std::move(labels);
      }
    }
    if (options_->assigned.empty()) number_by_pitch(best);
    return {best, shares(best)};
  }

 private:
  /// Every instrument gets a note, as far as the free ones last.
  Labels random_labels(Random& random) const {
    Labels labels = assigned_;
    Labels order = free_;
    random.shuffle(std::span(order));
    for (const Index r : order) at(labels, r) = -1;
    Index unused = 0;
    for (const Index r : order) {
      while (members(labels, unused) > 0) ++unused;
      at(labels, r) = unused < options_->instruments ? unused : random.below(options_->instruments);
    }
    return labels;
  }

  static Index members(const Labels& labels, Index instrument) {
    return std::count(labels.begin(), labels.end(), instrument);
  }

  /// For each instrument, the sum of w_j A[r, j] over its notes j.
  [[nodiscard]] Eigen::ArrayXd pull_on(Index r, const Labels& labels) const {
    Eigen::ArrayXd pull = Eigen::ArrayXd::Zero(options_->instruments);
    for (Index j = 0; j < pulls_.rows(); ++j) pull(at(labels, j)) += pulls_(j, r);
    return pull;
  }

  /// Moves each free note to where the others pull hardest. True if any moved.
  bool improve(Labels& labels) const {
    bool moved = false;
    for (const Index r : free_) {
      Index& own = at(labels, r);
      Eigen::ArrayXd pull = pull_on(r, labels);
      pull(own) -= pulls_(r, r);
      Index hardest = 0;
      if (pull.maxCoeff(&hardest) > pull(own) && members(labels, own) > 1) {
        own = hardest;
        moved = true;
      }
    }
    return moved;
  }

  [[nodiscard]] double score(const Labels& labels) const {
    double sum = 0;
    for (Index r = 0; r < weights_.size(); ++r)
      sum += weights_(r) * pull_on(r, labels)(at(labels, r));
    return sum;
  }

  void number_by_pitch(Labels& labels) const {
    Eigen::ArrayXd pitch = Eigen::ArrayXd::Zero(options_->instruments);
    Eigen::ArrayXd weight = pitch;
    for (Index r = 0; r < weights_.size(); ++r) {
      pitch(at(labels, r)) += weights_(r) * notes_->pitch(r);
      weight(at(labels, r)) += weights_(r);
    }
    pitch /= weight;
    for (Index& k : labels) k = (pitch > pitch(k)).count() + (pitch.head(k) == pitch(k)).count();
  }

  /// A softmax of the pulls. A note in the wrong stem costs far more than one split between two,
  /// and a pitch that two instruments play is drawn to both.
  [[nodiscard]] Matrix<float> shares(const Labels& labels) const {
    constexpr double decisiveness = 14;
    Matrix<double> odds = Matrix<double>::Zero(weights_.size(), options_->instruments);
    for (Index r = 0; r < odds.rows(); ++r) odds(r, at(labels, r)) = 1;
    for (const Index r : free_) {
      const Eigen::ArrayXd pull = pull_on(r, labels);
      for (const Index k : labels)
        odds(r, k) = std::exp(decisiveness * std::min(pull(k) - pull(at(labels, r)), 0.0));
      odds.row(r) /= odds.row(r).sum();
    }
    return odds.cast<float>();
  }

  const Notes* notes_;
  const SeparationOptions* options_;
  Eigen::VectorXd weights_;
  Matrix<double> pulls_;
  Labels assigned_;
  std::vector<Index> free_;
};

}  // namespace detail

inline NoteGroups group_notes(const Spectrogram& spectrogram, const Notes& notes,
                              const SeparationOptions& options) {
  options.validate();
  if (notes.size() < options.instruments) {
    detail::refuse("there are more instruments (", options.instruments, ") than notes found (",
                   notes.size(), ")");
  }
  return detail::NoteGrouper(detail::note_affinities(spectrogram, notes), notes, options).group();
}

}  // namespace btd::demix
