#pragma once

#include "overtone/context.h"

namespace overtone {

/// A context for inner fits: they can be cancelled and traced, but do not warn or show progress.
class Muted final : private Observer {
 public:
  explicit Muted(const Context& outer) : context_(outer), outer_(outer.observer) {
    if (outer_ != nullptr) context_.observer = this;
  }
  Muted(const Muted&) = delete;
  Muted& operator=(const Muted&) = delete;
  const Context& context() const { return context_; }

 private:
  bool cancelled() override { return outer_->cancelled(); }
  bool tracing() override { return outer_->tracing(); }
  void kernel_ran(const KernelCall& call) override { outer_->kernel_ran(call); }

  Context context_;
  Observer* outer_;
};

}  // namespace overtone
