// The steps of band math for one type of real. They mean what backend/band_arithmetic.h says.

#if Single
// An adapter may take a subnormal float32 as zero. A pass that may have met one is done again on
// the CPU.
var<private> faint: bool;
fn tiny$F(a: f32) -> bool { return size32(a) - 1u < 0x0c800000u; }
fn noted$F(a: f32, nonzero: bool) -> f32 {
  faint |= nonzero & (size32(a) <= 0x800000u);
  return keep32(a);
}
fn plus$F(a: f32, b: f32) -> f32 { return noted$F(a + keep32(b), tiny$F(a) | tiny$F(b)); }
fn times$F(a: f32, b: f32) -> f32 { return noted$F(a * b, min(size32(a), size32(b)) != 0u); }
fn narrow$F(a: Real_d) -> f32 { return noted$F(narrowed_d(a), is_true_d(a) & (power_of_d(a) > -152)); }
fn power_of_e$F(a: f32) -> f32 { return noted$F(exp$F(a), a > -104.0); }
#else
fn plus$F(a: Real$F, b: Real$F) -> Real$F { return keep$F(add$F(a, keep$F(b))); }
fn times$F(a: Real$F, b: Real$F) -> Real$F { return keep$F(mul$F(a, b)); }
fn power_of_e$F(a: Real$F) -> Real$F { return exp$F(a); }
#end

fn minus$F(a: Real$F, b: Real$F) -> Real$F { return plus$F(a, -b); }
fn ordered$F(a: Real$F, b: Real$F) -> bool { return !(is_nan$F(a) | is_nan$F(b)); }
fn less$F(a: Real$F, b: Real$F) -> bool { return ordered$F(a, b) & above$F(b, a); }
fn equal$F(a: Real$F, b: Real$F) -> bool { return ordered$F(a, b) & same$F(a, b); }
fn least$F(a: Real$F, b: Real$F) -> Real$F { return select(b, a, less$F(a, b) | is_nan$F(a)); }
fn greatest$F(a: Real$F, b: Real$F) -> Real$F { return select(b, a, less$F(b, a) | is_nan$F(a)); }
fn is_true$F(a: Real$F) -> bool { return !equal$F(a, zero$F()); }
fn truth$F(holds: bool) -> Real$F { return widened$F(f32(holds)); }
fn floor$F(a: Real$F) -> Real$F { return keep$F(floored$F(a)); }
fn ceil$F(a: Real$F) -> Real$F { return -floor$F(-a); }
fn abs$F(a: Real$F) -> Real$F { return size_of$F(a); }

// Mesa 22's own is wrong for large float64.
fn round$F(a: Real$F) -> Real$F {
  let size = abs$F(a);
  let below = floor$F(size);
  let rest = minus$F(size, below);
  let halved = times$F(below, widened$F(0.5));
  let odd = !same$F(halved, floor$F(halved));
  let up = less$F(widened$F(0.5), rest) | (equal$F(rest, widened$F(0.5)) & odd);
  let whole = plus$F(below, truth$F(up));
  return select(whole, -whole, bitcast<i32>(head$F(a)) < 0);
}

#if Single
// An adapter's own quotient and root need not be correctly rounded.
fn wide$F(a: f32) -> Real_d { return keep_d(widened_d(a)); }
fn over$F(a: f32, b: f32) -> f32 {
  return noted$F(narrowed_d(over_d(wide$F(a), wide$F(b))), (size32(a) != 0u) & finite32(b));
}
fn sqrt$F(a: f32) -> f32 { return keep32(narrowed_d(sqrt_d(wide$F(a)))); }
fn from_words$F(bits: vec2u) -> f32 {
  faint |= (bits.x & 0x7fffffffu) - 1u < 0x7fffffu;
  return bitcast<f32>(bits.x);
}
fn to_words$F(a: f32) -> vec2u { return vec2u(bitcast<u32>(a), 0u); }
#else
fn over$F(a: Real$F, b: Real$F) -> Real$F { return keep$F(div$F(a, keep$F(b))); }
fn sqrt$F(a: Real$F) -> Real$F { return keep$F(root$F(a)); }
#end

#if Native
fn from_words$F(bits: vec2u) -> f64 { return bitcast<f64>(from_words_l(bits)); }
fn to_words$F(a: f64) -> vec2u { return to_words_l(bitcast<i64>(a)); }
#end

#if Paired
fn from_words$F(bits: vec2u) -> vec2f {
  let rough = from_memory$F(bits);
  return select(renormalised$F(rough.x, rough.y), rough, size32(rough.y) == 0u);
}
fn to_words$F(a: vec2f) -> vec2u { return to_memory$F(a); }

// In parts that float32 holds exactly.
fn from_i$F(a: i32) -> vec2f { return add$F(widened$F(f32(a & -4096)), widened$F(f32(a & 4095))); }
#if Int64
fn from_u$F(a: u64) -> vec2f {
  let high = vec2f(f32(u32(a >> 44u)) * 0x1p44f, 0.0);
  let middle = vec2f(f32(u32(a >> 22u) & 0x3fffffu) * 0x1p22f, 0.0);
  return add$F(add$F(high, middle), vec2f(f32(u32(a) & 0x3fffffu), 0.0));
}
fn from_l$F(a: i64) -> vec2f {
  let size = from_u$F(magnitude_l(a));
  return select(size, -size, a < 0li);
}
#end
#else
fn from_i$F(a: i32) -> Real$F { return keep$F(Real$F(a)); }
#if Int64
fn from_l$F(a: i64) -> Real$F { return keep$F(Real$F(a)); }
fn from_u$F(a: u64) -> Real$F { return keep$F(Real$F(a)); }
#end
#end
