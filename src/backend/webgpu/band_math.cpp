#include "backend/webgpu/band_math.h"

#include "backend/band_arithmetic.h"
#include "backend/webgpu/band_shader.h"
#include "core/parallel.h"
#include "core/real.h"

namespace overtone::webgpu {
namespace {

constexpr Index kLargestArena = Index{32} << 20;

using FourWords = std::array<Word, 4>;

bool is_narrow(const BandInstruction& step) {
  return step.type == ElementType::kFloat32 || step.other == ElementType::kFloat32;
}

BandTotal decoded(const BandInstruction& step, const FourWords& words) {
  BandTotal total = empty_total(step.op);
  const std::uint64_t bits = words[0] | std::uint64_t{words[1]} << 32;
  if (is_real(step.type)) {
    const bool narrow = step.type == ElementType::kFloat32 && step.op != BandOp::kSum;
    total.real = narrow ? from_word<float>(bits) : from_word<double>(bits);
  } else if (step.op == BandOp::kSum) {
    total.whole = words[0] + (Index{words[1]} << 16);
    total.high = words[2] + Index{static_cast<std::int32_t>(words[3])} * 65536;
  } else {
    total.whole = from_word<Index>(bits);
  }
  return total;
}

/// Arrays on the host, and resident ones for which no binding is left, pass through an arena.
class BandPass {
 public:
  BandPass(Commands& commands, const BandCall& call)
      : commands_(commands),
        call_(call),
        inputs_(places_of(call.inputs)),
        outputs_(places_of(call.outputs)),
        code_(band_shader(call.program, inputs_, outputs_)) {
    const Index room =
        most_bound_bytes() - 16 * (2 + std::ssize(call.program.constants) + 2 * total_count());
    const Index spare = std::min(room, allowed_memory() / 4);
    const Index each = arena_bytes_ + ceil_div(total_count(), 256);
    const Index most = std::min(
        {room / 8,
         std::min(spare, kLargestArena * (arena_bytes_ > 0 ? 1 : 64)) / std::max<Index>(each, 1),
         static_cast<Index>(longest_launch() * 4) / std::ssize(call.program.steps)});
    if (most < kBindingAlignment) throw Lacking("room for so many arrays");
    chunk_ = std::min(most / kBindingAlignment * kBindingAlignment,
                      round_up(std::max<Index>(call.count, 1), kBindingAlignment));
    totals_start_ = 1 + std::ssize(call.program.constants);
    arrays_start_ = totals_start_ + groups_of(chunk_) * total_count();
    arena_ = Scratch(ElementType::kUint8, 16 * (arrays_start_ + 1) + arena_bytes_ * chunk_);
  }

  std::vector<BandTotal> run() {
    std::vector<std::array<Size, 2>> constants(1);
    for (const Size bits : call_.program.constants) constants.push_back({bits, 0});
    commands_.upload(constants.data(), arena_.data, 16 * std::ssize(constants));
    std::vector<BandTotal> totals = call_.empty_totals();
    for (Index first = 0; first < call_.count; first += chunk_) {
      const Index count = std::min(chunk_, call_.count - first);
      run_chunk(first, count);
      std::vector<FourWords> words(groups_of(count) * total_count());
      commands_.download(in_arena(16 * totals_start_), words.data(), 16 * std::ssize(words));
      std::vector<BandTotal> parts;
      for (Index i = 0; i < std::ssize(words); ++i)
        parts.push_back(decoded(call_.program.totals[i % total_count()], words[i]));
      call_.merge(parts, totals);
    }
    Word faint = 0;
    if (std::ranges::any_of(call_.program.steps, is_narrow))
      commands_.download(arena_.data, &faint, sizeof faint);
    if (faint != 0) throw Lacking("subnormal float32");
    return totals;
  }

 private:
  Index total_count() const { return std::ssize(call_.program.totals); }
  Index groups_of(Index count) const { return ceil_div(count, band_group_elements(call_.program)); }
  std::byte* in_arena(Index offset) const { return static_cast<std::byte*>(arena_.data) + offset; }

  std::vector<BandPlace> places_of(std::span<const BandArray> arrays) {
    std::vector<BandPlace> places;
    for (const BandArray& array : arrays) {
      const bool bound = array.resident && bindings_ < kMostArrays - 1;
      places.push_back({bound ? std::optional(bindings_++) : std::nullopt, arena_bytes_});
      if (!bound) arena_bytes_ += array.element_bytes;
    }
    return places;
  }

  void run_chunk(Index first, Index count) {
    Kernel kernel(code_);
    kernel.number("count", count)
        .number("stride", chunk_)
        .number("totals", totals_start_)
        .number("arrays", arrays_start_);
    kernel.words("arena", "vec4u", arena_.data, arena_.rows);
    const auto each = [&](std::span<const BandArray> arrays, std::span<const BandPlace> places,
                          auto visit) {
      for (std::size_t i = 0; i < arrays.size(); ++i) {
        const Index size = arrays[i].element_bytes;
        visit(arrays[i].resident, places[i].binding,
              static_cast<std::byte*>(arrays[i].data) + first * size,
              in_arena(16 * arrays_start_ + places[i].offset * chunk_), count * size);
      }
    };
    const auto bind = [&](bool /*resident*/, std::optional<int> binding, void* own,
                          void* /*staged*/, Index bytes) {
      if (binding) kernel.words(text("array", *binding), "vec4u", own, bytes);
    };
    each(call_.inputs, inputs_, bind);
    each(call_.outputs, outputs_, bind);
    each(call_.inputs, inputs_,
         [&](bool resident, std::optional<int> binding, void* own, void* staged, Index bytes) {
           if (!binding)
             resident ? commands_.copy(own, staged, bytes) : commands_.upload(own, staged, bytes);
         });
    commands_.run(kernel, groups_of(count), real(count * std::ssize(call_.program.steps)));
    each(call_.outputs, outputs_,
         [&](bool resident, std::optional<int> binding, void* own, void* staged, Index bytes) {
           if (!binding)
             resident ? commands_.copy(staged, own, bytes) : commands_.download(staged, own, bytes);
         });
  }

  Commands& commands_;
  const BandCall& call_;
  int bindings_ = 0;
  /// For each element.
  Index arena_bytes_ = 0;
  std::vector<BandPlace> inputs_;
  std::vector<BandPlace> outputs_;
  std::string code_;
  Index chunk_ = 0;
  // In units of 16 bytes.
  Index totals_start_ = 0;
  Index arrays_start_ = 0;
  Scratch arena_;
};

}  // namespace

std::vector<BandTotal> run_band_math(Commands& commands, const BandCall& call) {
  return BandPass(commands, call).run();
}

}  // namespace overtone::webgpu
