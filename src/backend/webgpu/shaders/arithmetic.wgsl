// Real numbers in one precision. Every kernel is written in these terms. Real is how a shader holds
// one, and Stored how memory does.

#if Paired
// The sum of two float32 (Dekker 1971), with the range of one.
alias Real$F = vec2f;
alias Stored$F = vec2u;

fn keep$F(a: vec2f) -> vec2f { return a; }
fn head$F(a: vec2f) -> f32 { return a.x; }
fn widened$F(x: f32) -> vec2f { return vec2f(x, 0.0); }

// For |a| >= |b|. Infinity and NaN stay in the first part.
fn renormalised$F(a: f32, b: f32) -> vec2f {
  let sum = keep32(a + select(0.0, b, finite32(a)));
  return vec2f(sum, select(0.0, keep32(b - keep32(sum - a)), finite32(sum)));
}

// The second part may outgrow its place by a few bits, until it is renormalised.
fn rough_sum$F(a: vec2f, b: vec2f) -> vec2f {
  let sum = keep32(a.x + b.x);
  let of_b = keep32(sum - a.x);
  let lost = keep32(keep32(a.x - keep32(sum - of_b)) + keep32(b.x - of_b));
  return vec2f(sum, keep32(lost + (a.y + b.y)));
}

fn add$F(a: vec2f, b: vec2f) -> vec2f {
  let sum = rough_sum$F(a, b);
  return renormalised$F(sum.x, sum.y);
}

// Halves of 12 bits have exact products, whether or not the adapter fuses them with a sum.
fn rough_product$F(a: vec2f, b: vec2f) -> vec2f {
  let high = bitcast<vec2f>(bitcast<vec2u>(vec2f(a.x, b.x)) & vec2u(0xfffff000u));
  let low = vec2f(keep32(a.x - high.x), keep32(b.x - high.y));
  let product = keep32(a.x * b.x);
  var lost = keep32(high.x * high.y - product);
  lost = keep32(lost + high.x * low.y);
  lost = keep32(lost + low.x * high.y);
  return vec2f(product, keep32(lost + (low.x * low.y + (a.x * b.y + a.y * b.x))));
}

fn mul$F(a: vec2f, b: vec2f) -> vec2f {
  let product = rough_product$F(a, b);
  return renormalised$F(product.x, product.y);
}

fn madd$F(a: vec2f, b: vec2f, c: vec2f) -> vec2f { return add$F(rough_product$F(a, b), c); }

fn div$F(a: vec2f, b: vec2f) -> vec2f {
  let first = keep32(a.x / keep32(b.x));
  let rest = madd$F(vec2f(-first, 0.0), b, a);
  let second = keep32(rest.x / b.x);
  let third = keep32(madd$F(vec2f(-second, 0.0), b, rest).x / b.x);
  let exact = add$F(renormalised$F(first, second), vec2f(third, 0.0));
  return select(vec2f(first, 0.0), exact, finite32(third) & (size32(first) != 0u));
}

fn root$F(a: vec2f) -> vec2f {
  let first = vec2f(keep32(sqrt(a.x)), 0.0);
  let second = renormalised$F(first.x, keep32(madd$F(-first, first, a).x / (2.0 * first.x)));
  let step = keep32(madd$F(-second, second, a).x / (2.0 * first.x));
  return select(first, add$F(second, vec2f(step, 0.0)), finite32(step));
}

fn floored$F(a: vec2f) -> vec2f {
  let first = keep32(floor(a.x));
  return renormalised$F(first, select(0.0, keep32(floor(a.y)), first == a.x));
}

fn above$F(a: vec2f, b: vec2f) -> bool { return add$F(a, -b).x > 0.0; }
fn same$F(a: vec2f, b: vec2f) -> bool { return all(a == b) | (size32(add$F(a, -b).x) == 0u); }
fn is_nan$F(a: vec2f) -> bool { return size32(a.x) > 0x7f800000u; }
fn is_finite$F(a: vec2f) -> bool { return finite32(a.x); }
fn size_of$F(a: vec2f) -> vec2f { return select(a, -a, bitcast<i32>(a.x) < 0); }
fn narrowed$F(a: vec2f) -> f32 { return select(renormalised$F(a.x, a.y).x, a.x, size32(a.y) == 0u); }

// The first part is the float64's top 24 bits, and the second its other 29, rounded.
fn from_memory$F(bits: vec2u) -> vec2f {
  let sign = bits.y & 0x80000000u;
  let size = bits.y & 0x7fffffffu;
  let inside = (size >= 0x38100000u) & (size < 0x47f00000u);
  let first = ((size - 0x38000000u) << 3u) | (bits.x >> 29u);
  let nan = size + min(bits.x, 1u) > 0x7ff00000u;
  let outside = select(select(0x7f800000u, 0x7fc00000u, nan), 0u, size < 0x38100000u);
  let unit = bitcast<f32>(select(0u, sign | (first & 0x7f800000u), inside));
  let second = keep32(keep32(f32(bits.x & 0x1fffffffu) * 0x1p-52f) * unit);
  return vec2f(unfolded32(sign | select(outside, first, inside)), second);
}

fn to_memory$F(a: vec2f) -> vec2u {
  let sign = bitcast<u32>(a.x) & 0x80000000u;
  let size = size32(a.x);
  let power = i32(size >> 23u);
  // The second part, in the float64's last places. They are finer below a power of two.
  let against = (bitcast<u32>(a.y) & 0x80000000u) != sign;
  let finer = i32(against & ((size & 0x7fffffu) == 0u));
  let shifted = bitcast<i32>(size32(a.y)) + ((52 + 127 - power + finer) << 23u);
  let places = select(u32(round(bitcast<f32>(max(shifted, 0)))), 0u, size32(a.y) < 0x800000u);
  let low = size << 29u;
  let moved = select(low + places, low - places, against);
  let carry = select(u32(moved < low), 0u - u32(moved > low), against);
  let usual = vec2u(moved, (size >> 3u) + 0x38000000u + carry);
  let edge = vec2u(0u, select(select(0x7ff00000u, 0x7ff80000u, size > 0x7f800000u), 0u, power == 0));
  return select(usual, edge, (power == 0) | (power == 255)) | vec2u(0u, sign);
}
#else

#if Native
alias Real$F = f64;
fn keep$F(a: f64) -> f64 { return bitcast<f64>(bitcast<u64>(a) ^ u64(p.zero)); }
fn top_word$F(a: f64) -> u32 {
  let bits = bitcast<u64>(a);
  return ((u32(bits >> 32u) ^ p.zero) & 0x7fffffffu) | min(u32(bits), 1u);
}
fn is_nan$F(a: f64) -> bool { return top_word$F(a) > 0x7ff00000u; }
fn is_finite$F(a: f64) -> bool { return top_word$F(a) < 0x7ff00000u; }
#else
alias Real$F = f32;
fn keep$F(a: f32) -> f32 { return keep32(a); }
fn is_nan$F(a: f32) -> bool { return size32(a) > 0x7f800000u; }
fn is_finite$F(a: f32) -> bool { return finite32(a); }
#end

alias Stored$F = Real$F;
fn head$F(a: Real$F) -> f32 { return f32(a); }
fn widened$F(x: f32) -> Real$F { return Real$F(x); }
fn add$F(a: Real$F, b: Real$F) -> Real$F { return a + b; }
fn mul$F(a: Real$F, b: Real$F) -> Real$F { return a * b; }
fn madd$F(a: Real$F, b: Real$F, c: Real$F) -> Real$F { return fma(a, b, c); }
fn div$F(a: Real$F, b: Real$F) -> Real$F { return a / b; }
fn root$F(a: Real$F) -> Real$F { return sqrt(a); }
fn floored$F(a: Real$F) -> Real$F { return floor(a); }
fn above$F(a: Real$F, b: Real$F) -> bool { return a > b; }
fn same$F(a: Real$F, b: Real$F) -> bool { return a == b; }
fn size_of$F(a: Real$F) -> Real$F { return abs(a); }
fn narrowed$F(a: Real$F) -> f32 { return f32(a); }
fn from_memory$F(a: Real$F) -> Real$F { return a; }
fn to_memory$F(a: Real$F) -> Real$F { return a; }
#end

fn sub$F(a: Real$F, b: Real$F) -> Real$F { return add$F(a, -b); }
fn zero$F() -> Real$F { return widened$F(0.0); }
fn one$F() -> Real$F { return widened$F(1.0); }
fn positive$F(a: Real$F) -> bool { return above$F(a, zero$F()) & !is_nan$F(a); }
fn joined$F(a: f32, b: f32, c: f32) -> Real$F {
#if Paired
  return vec2f(a, b);
#else
  return Real$F(a) + (Real$F(b) + Real$F(c));
#end
}
