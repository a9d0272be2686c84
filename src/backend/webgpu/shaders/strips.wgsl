// A matrix times a vector. A group takes some rows of one strip of columns, with its lanes along the
// matrix's lines, and leaves a partial sum for each row. What lies outside the part is never
// multiplied, since it may be NaN.
//
// Pairs are bound by instructions. Away from the edges they take a block of entries with no tests,
// and renormalise its sums once.

fn counts(i: i32, j: i32, right: i32) -> bool {
#if Lower
  return (j < right) & (j <= i - p.strict);
#else
#if Upper
  return (j < right) & (j >= i + p.strict);
#else
  return j < right;
#end
#end
}

#if AlongRows
var<workgroup> of_lane: array<Real, 1056>;
#else
var<workgroup> of_strip: array<Real, 256>;
#end

fn work(group: i32, lane: i32) {
#if AlongRows
  let strip = group % p.strips;
  let top = group / p.strips * 32;
  let bottom = top + 32;
#else
  let strip = group / p.tiles;
  let top = group % p.tiles * 256;
  let bottom = top + 256;
#end
  var left = strip * p.width;
  var right = min(left + p.width, p.depth);
#if Lower
  right = min(right, bottom);
#end
#if Upper
  left = max(left, top);
#end

#if AlongRows
  let first_row = top + lane / 32 * 4;
#each r 4
  var sum$r = zero();
  let row$r = min(first_row + $r, p.rows - 1);
#end
  for (var j = left + lane % 32; j < right; j += 64) {
#if Paired
    if counts(row3, j, right) & counts(row0, j + 96, right) {
#each k 4
      let y$k = b(j + $k * 32, 0);
#each r 4
      let m$r$k = a(row$r, j + $k * 32);
#end
#end
#each r 4
#each k 4
      sum$r = rough_sum(rough_product(m$r$k, y$k), sum$r);
#end
      sum$r = renormalised(sum$r.x, sum$r.y);
#end
      j += 64;
      continue;
    }
#end
#each k 2
    let column$k = min(j + $k * 32, right - 1);
    let x$k = b(column$k, 0);
#each r 4
    let a$r$k = a(row$r, column$k);
#end
#end
#each k 2
#each r 4
    sum$r = select(sum$r, madd(a$r$k, x$k, sum$r), counts(row$r, j + $k * 32, right));
#end
#end
  }
#each r 4
  of_lane[(first_row - top + $r) * 33 + lane % 32] = sum$r;
#end
  workgroupBarrier();
  if (lane < 32) & (top + lane < p.rows) {
    var sum = zero();
    for (var other = 0; (other < 32) & (left < right); other += 4) {
      let at = lane * 33 + other;
      sum = add(sum, add(add(of_lane[at], of_lane[at + 1]), add(of_lane[at + 2], of_lane[at + 3])));
    }
    set_parts(strip, top + lane, sum);
  }
#else
  let i = top + lane;
  of_strip[lane] = b(min(left + lane, p.depth - 1), 0);
  workgroupBarrier();
  if i >= p.rows { return; }
  var sum = zero();
  for (var j = left; j < right; j += 8) {
#if Paired
    if counts(i, j, right) & counts(i, j + 7, right) {
#each k 8
      let m$k = a(i, j + $k);
#end
#each k 8
      sum = rough_sum(rough_product(m$k, of_strip[j + $k - left]), sum);
#end
      sum = renormalised(sum.x, sum.y);
      continue;
    }
#end
#each k 8
    let a$k = a(i, min(j + $k, right - 1));
    let x$k = of_strip[min(j + $k - left, 255)];
#end
#each k 8
    sum = select(sum, madd(a$k, x$k, sum), counts(i, j + $k, right));
#end
  }
  set_parts(strip, i, sum);
#end
}
