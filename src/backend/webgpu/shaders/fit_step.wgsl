// One step of backend/pls_recursion.h, with a group for each fit. It takes in the products of the
// fit's last direction, tests the new component, and leaves the next direction. A row of `results`
// is the count of components, whether accuracy was lost, the errors, and the predictions.

#include team
#include fit_tables
#include fit_vectors

var<private> width: i32;
var<private> view_width: i32;
// Components.
var<private> done: i32;
var<private> cross_reference: Real;

var<private> of_job: array<i32, 12>;
var<private> of_split: array<i32, 8>;

fn job(field: i32) -> i32 { return of_job[field]; }
fn split(field: i32) -> i32 { return of_split[field]; }
fn column(j: i32) -> i32 { return whole_data[job(kColumns) + j]; }
fn figure(row: i32, j: i32) -> Real { return given(split(kColumnFigures) + row * p.columns + column(j)); }
// Its mean, or its scale.
fn response(r: i32, field: i32) -> Real { return given(split(kResponseFigures) + 2 * (job(kResponse) + r) + field); }

#include fit_weights

fn begin() {
  for (var j = me; j < p.columns; j += $Team) { set_directions(fit, j, zero()); }
  for (var j = me; j < width; j += $Team) {
    put(p.spread + j, figure(0, j));
    put(p.magnitude + j, figure(1, j));
    put(p.scale + j, mul(figure(2, j), select(one(), given(max(job(kScale), 0) + j), job(kScale) >= 0)));
    put(p.spare + j, zero());
    for (var r = 0; r < p.responses; r++) { put(p.cross + r * p.stride + j, figure(4 + job(kResponse) + r, j)); }
  }
}

// Moves the predictions of the tested rows on to `done` components, and sums their errors.
fn test(r: i32, loading: Real, mean_score: Real) {
  let curve = p.components + 1;
  var first = 0;
  for (var part = 0; part < split(kParts); part++) {
    let end = whole_data[split(kPartEnds) + part];
    var sum = zero();
    for (var i = first + me; i < end; i += $Team) {
      let place = p.predicted + r * split(kTested) + i;
      var value = response(r, 0);
      if done > 0 { value = madd(loading, sub(products(fit, p.columns + i), mean_score), at(place)); }
      put(place, value);
      if p.predictions > 0 { set_results(fit, p.predictions + (i * p.responses + r) * curve + done, value); }
      let error = sub(given(split(kTestedValues) + (1 + job(kResponse) + r) * split(kTested) + i), value);
      sum = madd(mul(given(split(kTestedValues) + i), error), error, sum);
    }
    sum = total(me, sum);
    if me == 0 { set_results(fit, 2 + (part * p.responses + r) * curve + done, sum); }
    first = end;
  }
}

fn cross_size() -> Real {
  var size = zero();
  for (var r = 0; r < p.responses; r++) { size = add(size, inner(width, p.cross + r * p.stride, p.cross + r * p.stride)); }
  return size;
}

// False once nothing of X'Y is left.
fn refresh_cross() -> bool {
  var size = zero();
  for (var turn = select(0, 1, (p.from_rows != 0) & (done > 0)); turn < 2; turn++) {
    for (var r = 0; r < turn * p.responses; r++) {
      project_out(width, done, p.rotations, p.loadings, p.stride, p.cross + r * p.stride);
    }
    size = cross_size();
    if (turn == 1) | (done == 0) { cross_reference = size; }
    if !above(mul(faded(), cross_reference), size) { break; }
  }
  return positive(size);
}

fn work(group: i32, lane: i32) {
  fit = group;
  me = lane;
#each k 12
  of_job[$k] = whole_data[whole_data[p.fits + 2 * fit] + $k];
#end
#each k 8
  of_split[$k] = whole_data[whole_data[p.fits + 2 * fit + 1] + $k];
#end
  width = job(kWidth);
  view_width = job(kViewWidth);
  let begins = p.begins != 0;
  if !begins & !positive(at(p.status + kRunning)) { return; }
  done = select(i32(head(results(fit, 0))), 0, begins);
  cross_reference = at(p.status + kCrossReference);
  let mean_score = at(p.status + kMeanScore);
  var direction_size = at(p.status + kDirectionSize);
  var score_squares = at(p.status + kScoreSquares);
  let score_sum = select(zero(), at(p.status + kScoreSum), p.from_rows != 0);
  let cuts = !begins & (job(kRule) == 3) & !positive(at(p.status + kCut));
  storageBarrier();

  var running = true;
  var lost = false;
  let rotation = p.rotations + done * p.stride;
  let z = p.loadings + done * p.stride;
  if begins {
    begin();
  } else {
    for (var j = me; j < width; j += $Team) { put(z + j, madd(-score_sum, figure(3, j), products(fit, column(j)))); }
    let size = weighted_squares(width, rotation, p.magnitude);
    if p.from_rows == 0 {
      score_squares = inner(width, rotation, z);
      lost = !above(score_squares, mul(mul(resolution(), widened(f32(width))), weighted_squares(width, rotation, p.spread)));
      lost |= !above(size, mul(widened(1e-8), direction_size));
    }
    let noise = mul(mul(noise_floor(), widened(f32(width))), either(size, direction_size, true));
    running = !lost & above(size, mul(widened(1e-16), direction_size)) & above(score_squares, noise);
  }

  if running & !cuts {
    done += i32(!begins);
    for (var r = 0; r < p.responses; r++) {
      var loading = zero();
      if !begins {
        loading = div(inner(width, p.cross + r * p.stride, rotation), score_squares);
        add_to(width, -loading, z, p.cross + r * p.stride);
        if me == 0 { put(p.y_loadings + (done - 1) * p.responses + r, loading); }
      }
      test(r, loading, mean_score);
    }
    if !begins {
      assign(width, div(one(), score_squares), z, z);
      if me == 0 { put(p.score_squares + done - 1, score_squares); }
#if Several
      if p.simpls != 0 {
        done--;
        to_view(z, p.basis + done * p.view_stride);
        leave_basis(p.basis + done * p.view_stride);
        _ = normalise(view_width, p.basis + done * p.view_stride);
        done++;
      }
#end
    }
    running = done < min(job(kLimit), split(kRowLimit));
    if running { running = refresh_cross(); }
  }

  let weights = p.weights + done * p.weights_step;
  let next = p.rotations + done * p.stride;
  var mean = zero();
  if running {
    if !cuts { find_weights(weights); }
#if Rules
    if cuts { cut_by_contribution(weights, div(mul(response(0, 1), inner(width, p.cross, rotation)), score_squares), score_squares); }
#end
    running = normalise(view_width, weights);
    from_view(weights, next);
    direction_size = weighted_squares(width, next, p.magnitude);
    project_out(width, done, p.loadings, p.rotations, p.stride, next);
    storageBarrier();
    for (var j = me; j < width; j += $Team) {
      set_directions(fit, column(j), at(next + j));
      mean = madd(figure(3, j), at(next + j), mean);
    }
    mean = total(me, mean);
  }
  if me == 0 {
    put(p.status + kRunning, widened(f32(running)));
    put(p.status + kCrossReference, cross_reference);
    put(p.status + kDirectionSize, direction_size);
    put(p.status + kMeanScore, mean);
    put(p.status + kCut, widened(f32(cuts)));
    set_results(fit, 0, widened(f32(done)));
    set_results(fit, 1, widened(f32(lost)));
  }
}
