#pragma once

#include <ostream>
#include <string>

#include "btd/update/blocked_update.hpp"

namespace btd {

/// An update chosen at run time. It is itself an Update.
template <Real S>
class AnyUpdate {
 public:
  template <class T>
    requires(!std::same_as<T, AnyUpdate>) && UpdateFor<T, S>
  AnyUpdate(T update) : self_(new Holder<T>(std::move(update))) {}

  void bind(Workspace<S>& workspace) { self_->bind(workspace); }
  void run(Workspace<S>& workspace) { self_->run(workspace); }
  void print(std::ostream& out, const std::string& indent) const { self_->print(out, indent); }

 private:
  struct Interface {
    virtual ~Interface() = default;
    [[nodiscard]] virtual Interface* clone() const = 0;
    virtual void bind(Workspace<S>& workspace) = 0;
    virtual void run(Workspace<S>& workspace) = 0;
    virtual void print(std::ostream& out, const std::string& indent) const = 0;
  };

  template <class T>
  struct Holder final : Interface {
    explicit Holder(T held) : update(std::move(held)) {}
    [[nodiscard]] Interface* clone() const override { return new Holder(update); }
    void bind(Workspace<S>& workspace) override { update.bind(workspace); }
    void run(Workspace<S>& workspace) override { update.run(workspace); }
    void print(std::ostream& out, const std::string& indent) const override {
      update.print(out, indent);
    }
    T update;
  };

  detail::Cloned<Interface> self_;
};

}  // namespace btd
