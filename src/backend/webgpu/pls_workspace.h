#pragma once

#include "backend/webgpu/lockstep.h"

namespace overtone::webgpu {

class Workspace final : public PlsWorkspace {
 public:
  explicit Workspace(const PlsProblem& problem) : problem_(problem) {}
  void run(const Context& context, Form form, Outputs outputs, Jobs jobs) override;

 private:
  Index most_fits(const FitShape& shape) const;
  /// Runs as many of the first fits as there is room for, and returns their number.
  Index run_some(Commands& commands, const FitShape& shape, Jobs jobs, std::span<const FitRef> fits,
                 FitResults& results);

  const PlsProblem& problem_;
  std::optional<ResidentProblem> resident_;
  /// In bytes, for the fits that advance together.
  Index budget_ = std::min(Index{adapter().discrete ? 512 : 256} << 20, allowed_memory() / 4);
};

}  // namespace overtone::webgpu
