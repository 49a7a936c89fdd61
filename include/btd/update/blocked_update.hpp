#pragma once

#include <concepts>
#include <ostream>
#include <string>
#include <tuple>

#include "btd/update/block.hpp"

namespace btd {

template <class T, class S>
concept UpdateFor = Real<S> && requires(T& update, Workspace<S>& workspace, std::ostream& out) {
  update.bind(workspace);
  update.run(workspace);
  update.print(out, std::string{});
};

/// A part of a pipeline: a Block, a Rescale, a nested BlockedUpdate or your own. `bind` is called
/// once, and `run` each iteration.
template <class T>
concept Update = UpdateFor<T, detail::ScalarIf<UpdateFor<T, float>>>;

/// One iteration: a tuple of updates, dispatched at compile time.
template <class... Updates>
  requires(Update<detail::Element<Updates>> && ...)
class BlockedUpdate {
 public:
  explicit BlockedUpdate(Updates... updates) : updates_(std::move(updates)...) {}

  /// This pipeline with its parts in a new random order each iteration.
  [[nodiscard]] BlockedUpdate shuffled(bool shuffle = true) const {
    BlockedUpdate update = *this;
    update.shuffled_ = shuffle;
    return update;
  }

  /// This pipeline with more parts at its end.
  template <Update... More>
  [[nodiscard]] BlockedUpdate<Updates..., More...> then(More... more) const {
    return std::make_from_tuple<BlockedUpdate<Updates..., More...>>(
               std::tuple_cat(updates_.tuple(), std::tuple<More...>(std::move(more)...)))
        .shuffled(shuffled_);
  }

  template <Real S>
  void bind(Workspace<S>& workspace) {
    updates_.for_each([&](auto& update, int /*index*/) { update.bind(workspace); });
  }

  template <Real S>
  void run(Workspace<S>& workspace) {
    if (shuffled_) updates_.shuffle(workspace.random());
    for (int position = 0; position < updates_.size(); ++position) {
      updates_.at_position(position, [&](auto& update) { update.run(workspace); });
    }
  }

  void print(std::ostream& out, const std::string& indent) const {
    out << indent << (shuffled_ ? "Shuffled(\n" : "BlockedUpdate(\n");
    updates_.for_each([&](const auto& update, int /*index*/) { update.print(out, indent + "  "); });
    out << indent << ")\n";
  }

  friend std::ostream& operator<<(std::ostream& out, const BlockedUpdate& update) {
    update.print(out, "");
    return out;
  }

 private:
  detail::Parts<Updates...> updates_;
  bool shuffled_ = false;
};

}  // namespace btd
