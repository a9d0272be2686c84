// c = alpha a b + beta c, in tiles of 64 x 64 with 4 x 4 entries for each lane. With slices of the
// depth, each has its own rows of c. With Bands, a table gives each tile's first row, its last, and
// the first of its own columns of b.

// Neighbours lie in one vector, which is read at once.
#if Paired
alias Two = array<Real, 2>;
#else
alias Two = vec2<Real>;
#end
var<workgroup> of_a: array<Two, 264>;
var<workgroup> of_b: array<Two, 264>;

// The place, within a slab of 64 x 8, that a lane fetches.
fn fetched(entry: i32, along_depth: i32) -> vec2i {
  return select(vec2i(entry % 64, entry / 64), vec2i(entry / 8, entry % 8), along_depth != 0);
}

#each r 4
#each s 4
var<private> sum$r$s: Real;
#end
#end

fn take(x: i32, y: i32) {
#each h 2
  let left$h = of_a[y + 16 * $h];
  let right$h = of_b[x + 16 * $h];
#end
  let left = array(left0[0], left0[1], left1[0], left1[1]);
  let right = array(right0[0], right0[1], right1[0], right1[1]);
#each r 4
#each s 4
  sum$r$s = madd(left[$r], right[$s], sum$r$s);
#end
#end
}

fn store(slice: i32, i: i32, bottom: i32, j: i32, sum: Real) {
  if (i < bottom) & (j < p.cols) & lies_in(p.part, i, j) {
    var value = mul(alpha(), sum);
    if p.keeps != 0 { value = madd(beta(), c(i, j), value); }
    set_c(slice * p.rows + i, j, value);
  }
}

fn work(group: i32, lane: i32) {
  let left = group % p.across * 64;
  let tile = group / p.across % p.down;
  let slice = group / p.across / p.down;
#if Bands
  let top = bands_data[3 * tile];
  let bottom = bands_data[3 * tile + 1];
  let first_column = bands_data[3 * tile + 2];
#else
  let top = tile * 64;
  let bottom = p.rows;
  let first_column = 0;
#end
  let needed = lies_in(p.part, top + 63, left) | lies_in(p.part, top, left + 63);
  let end = select(0, min((slice + 1) * p.slice_depth, p.depth), needed);
  let x = lane & 15;
  let y = (lane >> 4u) & 15;

#each k 2
  let in_a$k = fetched(lane + 256 * $k, p.a_along_depth);
  let in_b$k = fetched(lane + 256 * $k, p.b_along_depth);
  let row$k = min(top + in_a$k.x, bottom - 1);
  let column$k = first_column + min(left + in_b$k.x, p.cols - 1);
  var a$k = zero();
  var b$k = zero();
#end

  // Each turn asks for the next slab before it multiplies its own. The first has none of its own.
  for (var first = slice * p.slice_depth - 8; first < end; first += 8) {
    workgroupBarrier();
#each k 2
    of_a[in_a$k.y * 33 + in_a$k.x / 2][in_a$k.x % 2] = select(zero(), a$k, first + in_a$k.y < end);
    of_b[in_b$k.y * 33 + in_b$k.x / 2][in_b$k.x % 2] = select(zero(), b$k, first + in_b$k.y < end);
    var at$k = vec2i(row$k, clamp(first + 8 + in_a$k.y, 0, max(end - 1, 0)));
#if Symmetric
    at$k = select(at$k.yx, at$k, lies_in(p.stored, at$k.x, at$k.y));
#end
    a$k = a(at$k.x, at$k.y);
    b$k = b(clamp(first + 8 + in_b$k.y, 0, max(end - 1, 0)), column$k);
#end
    workgroupBarrier();
    if first < slice * p.slice_depth { continue; }
#if Brief
    for (var k = 0; k < 8; k++) { take(33 * k + x, 33 * k + y); }
#else
#each k 8
    take(33 * $k + x, 33 * $k + y);
#end
#end
  }

#each r 4
#each s 4
  store(slice, top + 2 * y + $r % 2 + $r / 2 * 32, bottom, left + 2 * x + $s % 2 + $s / 2 * 32, sum$r$s);
#end
#end
}
