#include "backend/webgpu/lockstep.h"

#include "backend/pls_recursion.h"
#include "backend/webgpu/blas.h"
#include "backend/webgpu/fit_results.h"
#include "core/real.h"

namespace overtone::webgpu {
namespace {

constexpr int kTeam = 64;
constexpr Index kMostResponses = 16;
/// Of all of a lane's loops in one launch. Mesa's software adapter stops at 65,535 without a word.
constexpr Index kMostTurns = 40'000;

/// The loops of one pass through the view, each way.
Index view_turns(const Variant& variant) {
  const auto turns = [](std::span<const Band> bands) {
    Index sum = 0;
    for (const Band& band : bands)
      sum += (2 + (band.count + band.width) / kTeam) * (Index{band.width} + 2);
    return sum;
  };
  Index most = variant.view != nullptr ? turns(variant.view->bands()) : 0;
  for (const ViewStage& stage : variant.stages) {
    most = std::max(
        most, turns(std::span(variant.bank->bands()).subspan(stage.first_band, stage.band_count)) +
                  stage.removed_count * (20 + variant.width() / 32));
  }
  return most;
}

class Lockstep {
 public:
  Lockstep(Commands& commands, ResidentProblem& problem, const FitShape& shape,
           const FitTables& tables, std::span<const FitRef> fits)
      : commands_(commands),
        problem_(problem),
        shape_(shape),
        fits_(fits),
        columns_(problem.host().x.cols),
        fit_list_(std::ssize(tables.whole)),
        whole_(ElementType::kInt32, fit_list_ + std::ssize(tables.fits)),
        known_(commands.upload(kReal, tables.known)),
        memory_(kReal, std::ssize(fits), shape.memory),
        directions_(kReal, std::ssize(fits), columns_),
        products_(kReal, std::ssize(fits), shape.products),
        scores_(kReal, std::ssize(fits), shape.scores),
        results_(kReal, std::ssize(fits), shape.results) {
    commands.upload(tables.whole.data(), whole_.data, 4 * fit_list_);
    commands.upload(tables.fits.data(), values_of<int>(whole_) + fit_list_,
                    4 * std::ssize(tables.fits));
    if (shape.form == Form::kGram) bands_ = commands.upload(ElementType::kInt32, bands());
  }

  void run(FitResults& results) {
    const FitLayout& layout = shape_.layout;
    step(true);
    const Index steps = std::min<Index>({layout.components, layout.stride, problem_.host().x.rows});
    for (Index a = 0; a < (shape_.cuts ? 2 : 1) * steps; ++a) {
      shape_.form == Form::kGram ? by_grams() : by_rows();
      step(false);
    }
    const auto fetched = [&](const Scratch& array) {
      Matrix values = Matrix::unset(array.rows, array.cols);
      commands_.download(array.data, values.data(), 8 * values.size());
      return values;
    };
    hand_over(commands_.context(), problem_, shape_, fits_, fetched(results_),
              shape_.outputs.models ? fetched(memory_) : Matrix(), results);
  }

 private:
  std::vector<int> bands() const {
    std::vector<int> all;
    for (int i = 0; i < std::ssize(fits_); ++i) {
      if (i == 0 || fits_[i].split != fits_[i - 1].split || i - all[all.size() - 3] == kTileSide)
        all.insert(all.end(),
                   {i, i, static_cast<int>(fits_[i].split * (columns_ + problem_.most_tested()))});
      ++all[all.size() - 2];
    }
    return all;
  }

  Kernel on_fits(const char* file, int team) const {
    Kernel kernel(file, kReal, team);
    kernel.option("Team", team)
        .option("Eighth", team / 8)
        .number("fits", fit_list_)
        .number("columns", columns_)
        .number("status", shape_.layout.overlaps);
    kernel.words("whole", "i32", whole_.data, 4 * whole_.rows)
        .array("known", known_)
        .array("memory", memory_)
        .array("products", products_);
    return kernel;
  }

  void by_grams() {
    multiply_bands(
        commands_,
        {BlasRoutine::kGemm, directions_, problem_.grams(commands_)->transposed(), products_},
        bands_);
  }

  void by_rows() {
    const auto& slabs = problem_.slabs(commands_);
    const auto scores_of = [&](const ResidentProblem::Slab& slab) {
      return scores_.block(0, scores_.rows, slab.first_row, slab.x.rows);
    };
    for (const auto& slab : slabs)
      multiply(commands_, directions_, slab.x.transposed(), scores_of(slab));
    commands_.run(on_fits("scores", 256).number("rows", scores_.cols).array("scores", scores_),
                  scores_.rows, 20 * real(span_of(scores_)));
    for (const auto& slab : slabs)
      multiply(commands_, scores_of(slab), slab.x, products_.block(0, products_.rows, 0, columns_),
               1, slab.first_row == 0 ? 0 : 1);
  }

  void step(bool begins) {
    const FitLayout& layout = shape_.layout;
    Kernel kernel = on_fits("fit_step", kTeam);
    kernel.option("Views", shape_.views ? 1 : 0)
        .option("Rules", shape_.rules ? 1 : 0)
        .option("Several", layout.responses > 1 || layout.simpls ? 1 : 0);
    const std::initializer_list<std::pair<const char*, Index>> numbers{
        {"begins", begins},
        {"from_rows", layout.from_rows},
        {"simpls", layout.simpls},
        {"responses", layout.responses},
        {"components", layout.components},
        {"stride", layout.stride},
        {"view_stride", layout.view_stride},
        {"spread", layout.spread},
        {"magnitude", layout.magnitude},
        {"scale", layout.scale},
        {"spare", layout.spare},
        {"cross", layout.cross},
        {"rotations", layout.rotations},
        {"loadings", layout.loadings},
        {"view_cross", layout.view_cross},
        {"weights", layout.weights},
        {"weights_step", layout.keep_weights ? layout.view_stride : 0},
        {"basis", layout.basis},
        {"y_loadings", layout.y_loadings},
        {"score_squares", layout.score_squares},
        {"eigen", layout.eigen},
        {"predicted", layout.size},
        {"predictions", shape_.predictions}};
    for (const auto& [name, value] : numbers) kernel.number(name, value);
    kernel.real("resolution", 8 * kRoundoff / layout.tolerance)
        .real("noise_floor", kNoiseFloor)
        .real("faded", kFadedCross)
        .real("roundoff", gpu().wide == Precision::kPaired ? 0x1p-46 : kRoundoff);
    commands_.run(kernel.array("directions", directions_).array("results", results_), memory_.rows,
                  20 * real(span_of(memory_)));
  }

  Commands& commands_;
  ResidentProblem& problem_;
  const FitShape& shape_;
  std::span<const FitRef> fits_;
  Index columns_;
  Index fit_list_;
  Scratch whole_, known_, memory_, directions_, products_, scores_, results_, bands_;
};

}  // namespace

FitShape::FitShape(const ResidentProblem& resident, Form own_form, Outputs wanted, Jobs jobs)
    : form(own_form), outputs(wanted) {
  const PlsProblem& problem = resident.host();
  const Index q = problem.responses;
  if (q > kMostResponses) throw Lacking(text("fits of more than ", kMostResponses, " responses"));
  Index length = 1, view_length = 1, turns = 0, parts = 0;
  for (const Job* job : jobs) {
    const Variant& variant = job->variant;
    length = std::max(length, variant.width());
    view_length = std::max(view_length, variant.view_width());
    turns = std::max(turns, view_turns(variant));
    if (gpu().wide == Precision::kPaired && !variant.scale.empty() &&
        !is_moderate(std::ranges::max(variant.scale)))
      throw Lacking(kNoRange);
    views |= variant.has_view();
    rules |= variant.rule != Rule::kNone;
    cuts |= variant.rule == Rule::kContribution;
  }
  const Index tested = outputs.errors || outputs.predictions ? resident.most_tested() : 0;
  for (Index split = 0; split < problem.plan.size(); ++split)
    parts = std::max(parts, problem.plan.part_count(split));
  const Index projections = problem.components * (1 + q + (problem.simpls ? 2 * q + 2 : 0));
  turns = turns * (q + 2) +
          (projections + q * q + 4 * q + 16) * (20 + std::max(length, view_length) / 32) +
          q * (20 * parts + tested / kTeam) + (q > 1 ? 6 * q * q * q : 0) + problem.x.cols / kTeam;
  if (turns > kMostTurns || problem.x.rows / 128 > kMostTurns) throw Lacking("fits of this size");

  layout = make_layout(problem, form, outputs, length, view_length);
  memory = layout.size + q * tested;
  products = problem.x.cols + tested;
  scores = form == Form::kData ? problem.x.rows : 0;
  results = 2 + parts * problem.errors_per_part();
  if (outputs.predictions)
    predictions = std::exchange(results, results + tested * problem.errors_per_part());
}

void run_in_lockstep(Commands& commands, ResidentProblem& problem, const FitShape& shape,
                     const FitTables& tables, std::span<const FitRef> fits, FitResults& results) {
  Lockstep(commands, problem, shape, tables, fits).run(results);
}

}  // namespace overtone::webgpu
