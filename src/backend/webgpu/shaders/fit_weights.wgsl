// From X'Y to the next weights, through a fit's scale, view and rule.

#if Views
fn stage(field: i32) -> i32 { return whole_data[job(kStages) + done * job(kStageStep) + field]; }
fn band(number: i32, field: i32) -> i32 { return whole_data[job(kBands) + 5 * (stage(1) + number) + field]; }

fn remove_directions(x: i32) {
  for (var k = 0; k < stage(5); k++) {
    let unit = job(kTaps) + stage(3) + k * stage(4);
    var sum = zero();
    for (var j = me; j < width; j += $Team) { sum = madd(given(unit + j), at(x + j), sum); }
    sum = total(me, sum);
    for (var j = me; j < width; j += $Team) { put(x + j, madd(-sum, given(unit + j), at(x + j))); }
  }
}
#end

fn to_view(source: i32, goal: i32) {
  let staged = select(goal, p.spare, job(kBands) >= 0);
  for (var j = me; j < width; j += $Team) { put(staged + j, mul(at(p.scale + j), at(source + j))); }
#if Views
  if job(kBands) < 0 { return; }
  remove_directions(staged);
  storageBarrier();
  for (var b = 0; b < stage(2); b++) {
    for (var i = me; i < band(b, 1); i += $Team) {
      var sum = zero();
      for (var t = 0; t < band(b, 4); t++) {
        sum = madd(given(job(kTaps) + band(b, 3) + t), at(staged + band(b, 2) + i + t), sum);
      }
      put(goal + band(b, 0) + i, sum);
    }
  }
  storageBarrier();
#end
}

fn from_view(source: i32, goal: i32) {
  var unscaled = source;
#if Views
  if job(kBands) >= 0 {
    for (var j = me; j < width; j += $Team) { put(goal + j, zero()); }
    storageBarrier();
    for (var b = 0; b < stage(2); b++) {
      let first = band(b, 2);
      let end = first + band(b, 1) + band(b, 4) - 1;
      for (var j = first + (me + $Team - first % $Team) % $Team; j < end; j += $Team) {
        var sum = at(goal + j);
        for (var t = max(j - first - band(b, 1) + 1, 0); t < min(j - first + 1, band(b, 4)); t++) {
          sum = madd(given(job(kTaps) + band(b, 3) + t), at(source + band(b, 0) + j - first - t), sum);
        }
        put(goal + j, sum);
      }
    }
    remove_directions(goal);
    unscaled = goal;
  }
#end
  for (var j = me; j < width; j += $Team) { put(goal + j, mul(at(p.scale + j), at(unscaled + j))); }
}

#if Several
// SIMPLS keeps weights orthogonal to the loadings found so far.
fn leave_basis(x: i32) {
  for (var turn = 0; turn < 2 * p.simpls; turn++) { project_out(view_width, done, p.basis, p.basis, p.view_stride, x); }
}

fn rotate(step: i32, u: i32, v: i32, cosine: Real, sine: Real) {
  for (var i = 0; i < p.responses * step; i += step) {
    let first = at(u + i);
    put(u + i, madd(cosine, first, -mul(sine, at(v + i))));
    put(v + i, madd(sine, first, mul(cosine, at(v + i))));
  }
}

// Cyclic Jacobi, by one lane. It leaves the leading eigenvector in the first row of the square.
fn leading_eigenvector() {
  let q = p.responses;
  let square = p.eigen;
  let vectors = square + q * q;
  for (var i = 0; i < q * q; i++) { put(vectors + i, widened(f32(i % (q + 1) == 0))); }
  var moved = true;
  for (var sweep = 0; moved & (sweep < 60); sweep++) {
    moved = false;
    for (var pair = 0; pair < q * q; pair++) {
      let i = pair / q;
      let j = pair % q;
      let first = at(square + i * q + i);
      let second = at(square + j * q + j);
      let between = at(square + pair);
      let noise = mul(roundoff(), mul(root(size_of(first)), root(size_of(second))));
      if (j <= i) | !above(size_of(between), noise) { continue; }
      let ratio = div(sub(second, first), add(between, between));
      let size = div(one(), add(size_of(ratio), root(madd(ratio, ratio, one()))));
      let tangent = select(size, -size, above(zero(), ratio));
      let cosine = div(one(), root(madd(tangent, tangent, one())));
      for (var side = 0; side < 3; side++) {
        let start = select(square, vectors, side == 2);
        let apart = select(q, 1, side == 1);
        rotate(q / apart, start + i * apart, start + j * apart, cosine, mul(cosine, tangent));
      }
      put(square + pair, zero());
      put(square + j * q + i, zero());
      moved = true;
    }
  }
  var best = 0;
  for (var i = 1; i < q; i++) { best = select(best, i, above(at(square + i * (q + 1)), at(square + best * (q + 1)))); }
  for (var i = 0; i < q; i++) { put(square + i, at(vectors + best * q + i)); }
}
#end

fn find_weights(weights: i32) {
  for (var r = 0; r < p.responses; r++) {
    let seen = p.view_cross + r * p.view_stride;
    to_view(p.cross + r * p.stride, seen);
    assign(view_width, response(r, 1), seen, seen);
#if Several
    leave_basis(seen);
#end
  }
#if Several
  for (var pair = 0; pair < p.responses * p.responses; pair++) {
    let entry = inner(view_width, p.view_cross + pair / p.responses * p.view_stride, p.view_cross + pair % p.responses * p.view_stride);
    if me == 0 { put(p.eigen + pair, entry); }
  }
  if me == 0 { leading_eigenvector(); }
  storageBarrier();
  assign(view_width, at(p.eigen), p.view_cross, weights);
  for (var r = 1; r < p.responses; r++) { add_to(view_width, at(p.eigen + r), p.view_cross + r * p.view_stride, weights); }
#else
  assign(view_width, one(), p.view_cross, weights);
#end
#if Rules
  let cut = mul(given(job(kThreshold)), largest(view_width, weights));
  let shrink = select(zero(), cut, job(kRule) == 1);
  for (var j = me; (j < view_width) & (job(kRule) % 3 != 0); j += $Team) {
    let weight = at(weights + j);
    let shrunk = sub(weight, select(-shrink, shrink, positive(weight)));
    put(weights + j, select(zero(), shrunk, above(size_of(weight), cut)));
  }
#end
}

#if Rules
// Drops the columns of least contribution. The rest join the contributions, at their uncut gain.
fn cut_by_contribution(weights: i32, slope: Real, score_squares: Real) {
  let gain = mul(mul(slope, slope), mul(mul(slope, slope), score_squares));
  for (var j = me; j < width; j += $Team) {
    put(p.view_cross + j, madd(mul(gain, at(weights + j)), at(weights + j), at(p.spare + j)));
  }
  let threshold = given(job(kThreshold));
  let least = mul(mul(threshold, threshold), largest(width, p.view_cross));
  for (var j = me; j < width; j += $Team) {
    if above(least, at(p.view_cross + j)) { put(weights + j, zero()); } else { put(p.spare + j, at(p.view_cross + j)); }
  }
}
#end
